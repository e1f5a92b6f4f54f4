"""Contracts enforced by the kernel, receipts, and the static reading of a closure."""
