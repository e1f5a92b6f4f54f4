"""What a session knows, indexed so that cost does not grow with history."""

from agentguard._core.evidence.events import Execution, Message, Role
from agentguard._core.evidence.evidence import Evidence

__all__ = ["Evidence", "Execution", "Message", "Role"]
