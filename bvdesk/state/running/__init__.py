"""The run of the work on screen, and its results."""
