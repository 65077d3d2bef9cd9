"""Tables, figure files, reports and saved work."""
