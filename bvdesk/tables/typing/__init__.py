"""From a grid to typed columns."""
