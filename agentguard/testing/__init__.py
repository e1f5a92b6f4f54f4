"""Stand-ins for tests that reach no outside service."""
