import json

import pytest

from agentguard import Guard


@pytest.fixture
def talk(write):
    """Begin a session with these turns: `{"user": text}`, `{"agent": text}` or `[tool, arguments, result]`."""

    def talk(turns, trust=None):
        tools = {name: {"trust": trusted} for name, trusted in (trust or {}).items()}
        session = Guard(write(json.dumps({"version": 1, "tools": tools})) if tools else None).session()
        for turn in turns:
            match turn:
                case {"user": text}:
                    session.user(text)
                case {"agent": text}:
                    session.assistant(text)
                case _:
                    session.observe(*turn)
        return session

    return talk
