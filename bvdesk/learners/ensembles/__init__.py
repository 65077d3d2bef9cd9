"""Averages of many models, or of many perturbed cases."""
