"""Stand-ins for tests that reach no outside service."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentguard.testing._index import LoopbackIndex
    from agentguard.testing._model import ScriptedModel
    from agentguard.testing._signer import Signer
    from agentguard.testing._wheels import Wheel, build_wheel

__all__ = ["LoopbackIndex", "ScriptedModel", "Signer", "Wheel", "build_wheel"]

_LAZY = {
    "LoopbackIndex": "_index",
    "ScriptedModel": "_model",
    "Signer": "_signer",
    "Wheel": "_wheels",
    "build_wheel": "_wheels",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
