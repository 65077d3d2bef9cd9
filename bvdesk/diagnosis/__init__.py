"""Further experiments that say what would lower a learner's error."""
