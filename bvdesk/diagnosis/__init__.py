"""Diagnoses the model that the user will ship: its error on all the rows, its limits, and what would help."""
