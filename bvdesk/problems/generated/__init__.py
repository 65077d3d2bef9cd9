"""Problems with a known Bayes model."""
