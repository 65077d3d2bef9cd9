"""Tree induction."""
