"""A runtime guard for LLM agents: no effect without evidence."""

from typing import TYPE_CHECKING

from agentguard._model import (
    AgentGuardError,
    Call,
    Decision,
    Effect,
    Finding,
    HeldError,
    InputError,
    PolicyError,
    StoreError,
    Verdict,
)
from agentguard._model.lazy import lazy

if TYPE_CHECKING:
    from agentguard._audit.approvals import Approval, Approvals
    from agentguard._guard.guard import Guard
    from agentguard._guard.rollout import PolicySigner
    from agentguard._guard.session import Session
    from agentguard._judge import Judge
    from agentguard._packages.compare import compare
    from agentguard._packages.compare_results import Comparison

__all__ = [
    "AgentGuardError",
    "Approval",
    "Approvals",
    "Call",
    "Comparison",
    "Decision",
    "Effect",
    "Finding",
    "Guard",
    "HeldError",
    "InputError",
    "Judge",
    "PolicyError",
    "PolicySigner",
    "Session",
    "StoreError",
    "Verdict",
    "compare",
]

_LAZY = {
    "Approval": "_audit.approvals",
    "Approvals": "_audit.approvals",
    "PolicySigner": "_guard.rollout",
    "Comparison": "_packages.compare_results",
    "compare": "_packages.compare",
    "Guard": "_guard.guard",
    "Judge": "_judge",
    "Session": "_guard.session",
}
__getattr__ = lazy(__name__, _LAZY)
