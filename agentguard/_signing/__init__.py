"""Sigstore verification."""
