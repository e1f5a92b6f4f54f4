"""The errors that agentguard raises on purpose."""

from agentguard._core.decisions import Decision


class AgentGuardError(Exception):
    """The base of every error that agentguard raises on purpose."""


class InputError(AgentGuardError, ValueError):
    """A file or an argument cannot be used. The message names the cause."""


class PolicyError(InputError):
    """A policy cannot be loaded. The message gives the file and the line."""


class StoreError(AgentGuardError, OSError):
    """The log or the store cannot be read or written."""


class HeldError(AgentGuardError):
    """A call was held and did not run. The message is written for the model."""

    def __init__(self, message: str, decision: Decision) -> None:
        super().__init__(message)
        self.decision = decision
