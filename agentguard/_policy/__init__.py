"""Policies: their schema, loading and conditions."""
