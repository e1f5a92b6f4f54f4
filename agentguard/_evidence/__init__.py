"""What a session knows, indexed so that cost does not grow with history."""

from agentguard._evidence.events import Execution, Message, Role
from agentguard._evidence.evidence import Evidence

__all__ = ["Evidence", "Execution", "Message", "Role"]
