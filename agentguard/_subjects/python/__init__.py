"""Insecure Python: `code.`."""
