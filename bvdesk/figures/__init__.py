"""What to draw for an estimate, in no toolkit's terms."""
