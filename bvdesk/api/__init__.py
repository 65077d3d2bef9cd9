"""The Python functions, and what they give back."""
