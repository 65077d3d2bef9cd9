"""Editors for declared parameters, and the rows that bind them to an experiment."""
