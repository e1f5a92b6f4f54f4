"""Types, policies, evidence, secrets and `decide`. Nothing here knows a subject.

The frozen types and the errors, which every layer uses, can be imported from here.
"""

from agentguard._core.calls import Call, Candidate, Effect, Json, JsonObject, Payload, ToolSpec
from agentguard._core.decisions import Binding, Decision, Finding, Inquiry, Lookup, Verdict, strictest
from agentguard._core.errors import AgentGuardError, HeldError, InputError, PolicyError, StoreError

__all__ = [
    "AgentGuardError",
    "Binding",
    "Call",
    "Candidate",
    "Decision",
    "Effect",
    "Finding",
    "HeldError",
    "InputError",
    "Inquiry",
    "Json",
    "JsonObject",
    "Lookup",
    "Payload",
    "PolicyError",
    "StoreError",
    "ToolSpec",
    "Verdict",
    "strictest",
]
