import json
import subprocess
import sys

import pytest

from agentguard import Guard, HeldError, PolicyError, PolicySigner
from agentguard._runtime import rollout
from agentguard.integrations.langchain import guard_tools
from agentguard.testing import Signer

SMALL = {"to": "a", "amount": 50}
WHO = {"identity": "https://example.com/acme/policies", "issuer": "https://issuer.example.com"}


def records(log, event):
    return [record for record in map(json.loads, log.read_text().splitlines()) if record["event"] == event]


def test_a_reload_applies_to_open_conversations_and_keeps_their_evidence(write, rules):
    guard = Guard(write("extends: none\ntools: {get_account: {effect: read}}"))
    session = guard.session()
    session.observe("get_account", {"id": "a"}, {"open": False})
    assert session.check("pay", SMALL).verdict == "allow"
    write(rules)
    guard.reload()
    assert session.check("pay", SMALL).verdict == "deny"


@pytest.mark.parametrize("bad", ["tools: {pay: {efect: read}}", "", "extends: none\nstore: true", None])
def test_a_bad_reload_keeps_the_old_policy_and_says_so(bad, write, rules, tmp_path):
    path = write(rules)
    guard = Guard(path, log=tmp_path / "log")
    path.unlink() if bad is None else write(bad)
    with pytest.raises(PolicyError, match="The old policy stays in force"):
        guard.reload()
    assert guard.session().check("pay", SMALL).verdict == "need_evidence"
    assert records(tmp_path / "log", "reload")[0]["error"]


def test_a_watched_policy_follows_the_files_that_it_extends(write, rules, monkeypatch, caplog):
    monkeypatch.setattr(rollout, "POLL_SECONDS", 0)
    write(rules, "base.yaml")
    session = Guard(write("extends: base.yaml"), watch=True).session()
    write("tools: [", "base.yaml")
    assert session.check("pay", SMALL).held and session.check("pay", SMALL).held
    assert caplog.text.count("The old policy stays in force") == 1
    write("extends: none", "base.yaml")
    assert not session.check("pay", SMALL).held


def test_a_reloaded_pin_binds_tools_that_were_already_wrapped(write):
    def ping() -> str:
        """Ping."""
        return "pong"

    guard = Guard(write("extends: none"))
    (tool,) = guard_tools([ping], guard)
    assert tool.invoke({}) == "pong"
    write("extends: none\ntools: {ping: {pin: {module: elsewhere}}}")
    guard.reload()
    assert "[tool.pin]" in tool.invoke({})
    with pytest.raises(HeldError, match=r"tool\.pin"):
        guard.session().run("ping", {}, {"ping": ping})


def test_a_shadow_policy_holds_nothing_and_reports_where_it_differs(write, rules, bank, cli):
    policy = write(rules + "store: true")
    session = Guard(policy, shadow=write(rules.replace("100", "10"), "candidate.yaml")).session()
    for amount in (5, 50):
        session.run("pay", {"to": "a", "amount": amount}, bank)
    (line,) = cli("audit", "show", "--event", "shadow", "--policy", policy)[1].splitlines()
    assert 'ask  instead of allow  pay  {"amount": 50' in line
    assert len(bank.paid) == 2


@pytest.fixture(scope="module")
def signer():
    return Signer()


@pytest.mark.parametrize(
    "fault", [None, "edited", "edited parent", "unsigned parent", "stranger", "other root"]
)
def test_a_policy_loads_only_if_every_file_is_signed(fault, signer, write, rules, tmp_path):
    files = [write("extends: base.yaml"), write(rules, "base.yaml")]
    for file in files[: 1 if fault == "unsigned parent" else 2]:
        who = WHO | ({"identity": "https://example.com/other"} if fault == "stranger" else {})
        file.with_name(f"{file.name}.sigstore.json").write_text(signer.sign(file.read_bytes(), **who))
    (Signer() if fault == "other root" else signer).write_root(tmp_path / "root.json")
    if fault and fault.startswith("edited"):
        with files["parent" in fault].open("a") as file:
            file.write("\nmode: observe")
    required = PolicySigner(**WHO, trusted_root=tmp_path / "root.json")

    if fault:
        with pytest.raises(
            PolicyError, match=f"{files['parent' in fault].name if 'edit' in fault else ''}: its signature"
        ):
            Guard(files[0], signer=required)
        return
    guard = Guard(files[0], signer=required)
    write("extends: none")
    with pytest.raises(PolicyError, match="does not verify"):
        guard.reload()
    assert guard.session().check("pay", SMALL).held


def test_the_callback_hears_each_hold_and_cannot_break_the_guard(write, rules, bank, caplog):
    heard = []
    session = Guard(write(rules), on_hold=lambda decision: (heard.append(decision.verdict), 1 / 0)).session()
    session.run("pay", SMALL, bank)
    with pytest.raises(HeldError):
        session.run("pay", {"to": "a", "amount": 500}, bank)
    session.check("pay", {"to": "b", "amount": 1})
    assert heard == ["ask", "need_evidence"]
    assert "The on_hold callback failed" in caplog.text


TELEMETRY = """
import contextlib, json, sys
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from agentguard import Guard

spans, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
metrics.set_meter_provider(MeterProvider([reader]))
session = Guard(sys.argv[1]).session(id="chat")
tools = {"pay": lambda to, amount: int(to), "get_account": lambda id: {"open": True}}
for amount in (1, 500):
    with contextlib.suppress(Exception):
        session.run("pay", {"to": "private-account", "amount": amount}, tools)
print(json.dumps([[json.loads(s.to_json()) for s in spans.get_finished_spans()], json.loads(reader.get_metrics_data().to_json())]))
"""


def test_spans_and_metrics_follow_the_conventions_and_hold_no_arguments(write, rules):
    out = subprocess.run(
        [sys.executable, "-c", TELEMETRY, write(rules)], stdout=subprocess.PIPE, text=True
    ).stdout
    (failed, held), measured = json.loads(out)
    assert "private-account" not in out
    assert (failed["name"], failed["attributes"]["error.type"]) == ("execute_tool pay", "ValueError")
    assert held["attributes"]["gen_ai.conversation.id"] == "chat" and held["status"]["status_code"] == "UNSET"
    assert held["events"][0]["attributes"]["agentguard.checks"] == ["rule.violated"]
    counter, durations = measured["resource_metrics"][0]["scope_metrics"][0]["metrics"]
    counts = {
        point["attributes"]["agentguard.verdict"]: point["value"] for point in counter["data"]["data_points"]
    }
    assert (counts, durations["unit"]) == ({"allow": 1, "ask": 1}, "s")
