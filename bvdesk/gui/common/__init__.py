"""What all of the window uses: widgets, theme, preferences and background jobs."""
