"""Frozen types and errors that every layer shares."""

from agentguard._model.calls import Call, Candidate, Effect, Json, JsonObject, ToolSpec
from agentguard._model.decisions import Binding, Decision, Finding, Inquiry, Lookup, Verdict, strictest
from agentguard._model.errors import AgentGuardError, HeldError, InputError, PolicyError, StoreError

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
    "PolicyError",
    "StoreError",
    "ToolSpec",
    "Verdict",
    "strictest",
]
