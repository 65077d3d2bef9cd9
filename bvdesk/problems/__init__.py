"""Problems: where learning sets and test cases come from."""
