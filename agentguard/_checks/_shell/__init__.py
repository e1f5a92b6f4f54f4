"""The parts of the `shell.` checks. All but `session` and `tools` load the reader, so import them late."""

from agentguard._checks._shell.session import scripts

__all__ = ["scripts"]
