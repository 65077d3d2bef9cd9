"""Draws figure descriptions live, with pyqtgraph."""
