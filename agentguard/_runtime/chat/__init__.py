"""Asking a chat model, as the judge and `Intent` do."""
