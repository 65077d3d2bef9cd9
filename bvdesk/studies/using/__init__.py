"""From an answer to a model in use: its decisions, its intervals, and its predictions for new rows."""
