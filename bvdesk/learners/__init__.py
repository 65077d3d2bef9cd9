"""Learners: each is a declaration of its parameters, and a way to fit."""
