"""What we use of sigstore that it does not promise to keep. Every test that verifies a bundle depends on it."""

from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

from sigstore.models import Bundle


def log_entry(bundle: Bundle) -> Any:
    """The bundle's entry in the transparency log, with its date and its log's key id."""
    return bundle.log_entry._inner


def shipped_roots() -> Traversable:
    """The folder of the trust roots that come with sigstore."""
    return resources.files("sigstore._store")
