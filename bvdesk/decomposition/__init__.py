"""Running sums of predictions, and the terms and intervals that follow from them."""
