"""From an experiment to its tasks, and from their results to an estimate."""
