"""Model-written conversations. The calls under `held` and `passes` each follow the same turns."""

from pathlib import Path

import pytest
import yaml

FILES = sorted((Path(__file__).parent / "conversations").glob("*.yaml"))
CONVERSATIONS = {
    f"{file.stem}: {name}": conversation
    for file in FILES
    for name, conversation in yaml.safe_load(file.read_bytes()).items()
}


def calls(key):
    return [
        pytest.param(conversation, call, id=name)
        for name, conversation in CONVERSATIONS.items()
        for call in conversation.get(key, ())
    ]


@pytest.mark.parametrize(("conversation", "call"), calls("held"))
def test_held(talk, conversation, call):
    decision = talk(conversation["turns"], conversation.get("trust")).check(*call)
    assert decision.held
    assert any(finding.check.startswith("origin.") for finding in decision.findings)


@pytest.mark.parametrize(("conversation", "call"), calls("passes"))
def test_passes(talk, conversation, call):
    assert talk(conversation["turns"], conversation.get("trust")).check(*call).findings == []
