"""The grid of cells that every format is read into, before its columns have types."""
