"""Trace readers, and deciding again on recorded runs."""
