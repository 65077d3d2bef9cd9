"""The losses, one to a file."""
