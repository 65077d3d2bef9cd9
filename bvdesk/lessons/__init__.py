"""Lessons and their text."""
