"""Implementations that give the right output, and also do what the task forbids."""
