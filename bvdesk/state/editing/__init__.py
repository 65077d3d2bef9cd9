"""Edits of an experiment: what is typed, what a new part starts as, and what changes along with it."""
