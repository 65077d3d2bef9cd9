"""Draws a `Figure` with pyqtgraph."""
