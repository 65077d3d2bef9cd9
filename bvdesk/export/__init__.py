"""Tables, figure files and reports."""
