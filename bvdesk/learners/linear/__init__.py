"""Models that are linear in their weights."""
