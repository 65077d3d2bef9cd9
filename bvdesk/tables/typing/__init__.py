"""From a grid to typed columns, with the rules for written numbers and dates."""
