"""What a session knows, indexed so that cost does not grow with history."""
