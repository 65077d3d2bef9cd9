"""Worker processes, and the settings that any worker must have."""
