"""Opening, saving, exporting and recovering, from the window."""
