"""Checks for ways in which a table misleads a learner. Each measures an effect before it acts or speaks."""
