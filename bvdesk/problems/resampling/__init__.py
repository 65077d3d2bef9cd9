"""Ways to cut learning sets and test cases from a table's rows."""
