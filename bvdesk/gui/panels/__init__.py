"""The panels around the plots: settings, lesson, results and status."""
