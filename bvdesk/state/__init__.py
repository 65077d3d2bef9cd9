"""What the window works on, and every command that changes it. Nothing here knows Qt."""
