"""Checks for ways in which a table flatters a learner. Each measures an effect before it speaks."""
