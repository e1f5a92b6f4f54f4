"""What a call would do."""
