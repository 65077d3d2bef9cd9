"""Checks what the Python functions are given, and turns it into plans and predictions."""
