"""Stand-ins for tests that reach no outside service."""

from typing import TYPE_CHECKING

from agentguard._core.lazy import lazy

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
__getattr__ = lazy(__name__, _LAZY)
