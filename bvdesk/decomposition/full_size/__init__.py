"""The terms of a model that learns from all of a table's rows, from the folds of a cross-validation."""
