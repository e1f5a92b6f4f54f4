"""Masking and the audit log."""
