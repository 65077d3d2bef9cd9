"""Presenting: a lecture as slides."""
