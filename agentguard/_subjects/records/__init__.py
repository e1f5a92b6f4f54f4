"""Records that lack what others like them have: `evidence.incomplete`."""
