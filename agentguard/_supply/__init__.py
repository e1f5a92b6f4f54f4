"""Evidence on packages."""
