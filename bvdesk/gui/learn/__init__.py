"""The course: its chapters, its lectures and how far the user has come."""
