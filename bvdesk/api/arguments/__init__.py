"""Checks what the Python functions are given, and refuses whatever could give a wrong number."""
