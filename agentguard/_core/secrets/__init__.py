"""What counts as a secret, how it is masked, and which ones tools have returned."""
