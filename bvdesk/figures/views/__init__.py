"""The views: each makes a figure of an estimate."""
