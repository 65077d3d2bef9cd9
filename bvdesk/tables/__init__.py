"""Users' tables, from a file to the numbers that a learner sees."""
