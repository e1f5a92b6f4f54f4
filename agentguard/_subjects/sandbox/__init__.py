"""Contracts enforced by the kernel, receipts, and the comparison of candidates: `effect.`."""
