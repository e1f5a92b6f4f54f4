"""A pure reader of Python: whole programs, fragments, and the edits that tools make to files."""
