import json

import pytest

from agentguard import Intent
from agentguard.testing import ScriptedModel


@pytest.fixture
def answering():
    """An `Intent` whose model gives these replies in turn, and that model. A boolean stands for a whole answer."""

    def answering(*replies):
        model = ScriptedModel(
            json.dumps({"expected": reply, "reason": f"Reason {number}."})
            if isinstance(reply, bool)
            else reply
            for number, reply in enumerate(replies)
        )
        return Intent(model), model

    return answering
