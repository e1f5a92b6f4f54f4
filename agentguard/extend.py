"""What a check, an evidence source and an adapter are. The built-in ones are written to the same protocols.

- A `Check` gets a `CheckInput` and yields findings. Give it to `Guard(checks=...)`.
- An `EvidenceSource` answers the `Inquiry` that a finding needs. Give it to `Guard(sources=...)`.
- An `Adapter` runs tools and asks people for one framework. Pass each call through a `Run`.
"""

from agentguard._core import Inquiry
from agentguard._core.checks import Check, CheckInput
from agentguard._guard.run import Run
from agentguard._runtime.adapter import Adapter, Answer, Outcome, Refusal
from agentguard._runtime.sources import EvidenceSource

__all__ = [
    "Adapter",
    "Answer",
    "Check",
    "CheckInput",
    "EvidenceSource",
    "Inquiry",
    "Outcome",
    "Refusal",
    "Run",
]
