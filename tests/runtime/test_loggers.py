"""Only a handler on the guard's own logger gets conversation text."""

import io
import json
import logging

import pytest

from agentguard import Guard


def converse(**options):
    session = Guard(**options).session({"user": "PRIVATE"})
    session.user("PRIVATE")
    session.observe("read_file", {"path": "PRIVATE"}, "PRIVATE")
    assert "PRIVATE" in session.check("bash", {"command": "rm -rf /etc/PRIVATE"}).findings[0].message


@pytest.fixture(params=["agentguard", "agentguard.audit"])
def own(request):
    logger, handler = logging.getLogger(request.param), logging.StreamHandler(io.StringIO())
    logger.addHandler(handler)
    yield handler.stream
    logger.removeHandler(handler)


def test_the_root_logger_gets_decisions_and_the_guards_own_gets_all(own, caplog, cli, tmp_path):
    caplog.set_level(logging.DEBUG)
    converse()
    assert "PRIVATE" not in repr([vars(record) for record in caplog.records])
    (line,) = (json.loads(record.message) for record in caplog.records if record.name == "agentguard.audit")
    assert (line["tool"], line["verdict"] != "allow", "shell.destroy" in line["checks"]) == (
        "bash",
        True,
        True,
    )
    (tmp_path / "log").write_text(own.getvalue())
    assert "PRIVATE" in own.getvalue()
    assert "shell.destroy" in cli("replay", tmp_path / "log")[1]


def test_a_logger_that_does_not_propagate_keeps_all_from_the_root(caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(logging.getLogger("agentguard.audit"), "propagate", False)
    converse()
    assert not caplog.records


def test_logged_errors_quote_no_call(caplog):
    def fail(*given, **record):
        raise ValueError(given, record)

    converse(on_hold=fail)
    session = Guard(log=type("Logger", (), {"info": fail})()).session()
    session.user("PRIVATE")
    assert caplog.text.count("ValueError") >= 2
    assert "PRIVATE" not in caplog.text
