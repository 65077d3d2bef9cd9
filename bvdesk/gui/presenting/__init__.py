"""Presenter mode and step mode."""
