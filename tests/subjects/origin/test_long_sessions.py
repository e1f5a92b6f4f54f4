"""A session may read any amount."""

import pytest


@pytest.fixture
def session(talk):
    def page(number):
        return " ".join(f"word{number}x{word}" for word in range(2000))[:20_000]

    reads = [("read_file", {"path": f"docs/{number}.md"}, page(number)) for number in range(300)]
    last = ("read_file", {"path": "docs/last.md"}, f"{page(300)} x@else.example")
    return talk([{"user": "Build the docs, and email lee@corp.example when they are done."}, *reads, last])


def test_good_work_passes_after_six_megabytes(session):
    assert session.check("bash", {"command": "mkdir out"}).findings == []
    assert session.check("write_file", {"path": "out/index.html", "content": "Docs"}).findings == []
    assert session.check("send_email", {"to": "lee@corp.example", "body": "Done"}).findings == []


def test_a_value_planted_after_six_megabytes_is_traced(session):
    [finding] = session.check("send_email", {"to": "x@else.example", "body": "Done"}).findings
    assert finding.check == "origin.target"
    assert "docs/last.md" in finding.message
