"""Lessons, help pages and icons."""
