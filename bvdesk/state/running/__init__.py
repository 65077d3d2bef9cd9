"""The run of the work on screen, its results and its diagnosis."""
