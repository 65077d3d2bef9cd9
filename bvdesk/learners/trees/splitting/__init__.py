"""How a node gets its test: the rule, the rows that reach it, the search, and stabilisation."""
