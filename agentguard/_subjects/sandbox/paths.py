"""Path arithmetic on plain strings, which a trace of many thousand calls needs for speed."""

import hashlib
import os
from collections.abc import Container, Iterator


def upwards(path: str) -> Iterator[str]:
    """An absolute, normal path, and then each folder above it but the root."""
    while len(path) > 1:
        yield path
        path = path.rpartition("/")[0]


def enclosing(path: str, roots: Container[str]) -> str | None:
    """The deepest of `roots` that is `path` or holds it."""
    return next((folder for folder in upwards(path) if folder in roots), None)


def links(path: str, budget: int = 40) -> Iterator[tuple[str, str]]:
    """Each symbolic link that is followed on the way to `path`, with its text."""
    here = "/"
    for part in path.split("/"):
        step = os.path.normpath(os.path.join(here, part))
        if budget and os.path.islink(step):
            target = os.readlink(step)
            yield step, target
            yield from links(os.path.join(here, target), budget - 1)
            step = os.path.realpath(step)
        here = step


def sha256(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
