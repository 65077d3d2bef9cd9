"""Studies: lists of ordinary runs, and the conclusions that follow from their estimates."""
