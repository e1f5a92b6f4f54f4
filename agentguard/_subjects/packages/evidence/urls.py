"""URLs, made fit to show and to log."""

import re


def redact(text: str) -> str:
    """Drop the credentials and the query, which may hold a token, from each URL in a text."""
    return re.sub(r"(?<=://)(?:[^/\s]*@)?([^\s?]*)(?:\?[^\s#]*)?", r"\1", text)
