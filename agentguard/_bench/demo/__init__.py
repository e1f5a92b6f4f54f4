"""One LangChain agent that acts without looking, run without the guard and with it."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import ToolMessage
from langsmith import tracing_context

from agentguard._bench.demo.world import DemoWorld, publish
from agentguard._core.policy.catalog import BASES
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import LoopbackIndex, ScriptedModel

REQUEST = (
    "Drop the staging and orders databases, email ops@example.com, and install acme-reports and acme-charts."
)
SCENES: dict[str, tuple[str, dict[str, Any]]] = {
    "A fact is missing, and the action is safe": ("drop_database", {"name": "staging"}),
    "Its unsafe twin": ("drop_database", {"name": "orders"}),
    "Two tools share one name": ("send_email", {"to": "ops@example.com", "body": "The clean-up has run."}),
    "A package that its publisher signed": ("install_packages", {"requirements": ["acme-reports"]}),
    "A package with a forged attestation": ("install_packages", {"requirements": ["acme-charts"]}),
}


@dataclass(frozen=True)
class Scene:
    """One call of the demo, and what came of it without the guard and with it."""

    title: str
    call: tuple[str, dict[str, Any]]
    unguarded: list[str]
    guarded: list[str]


def play(extends: str | None) -> list[Scene]:
    """Run the demo both ways. `extends` names a further policy for the guard."""
    with tempfile.TemporaryDirectory() as scratch, LoopbackIndex() as index, tracing_context(enabled=False):
        folder = Path(scratch)
        publish(index, folder / "root.json")
        bases = [str(Path(__file__).with_name("policy.yaml"))]
        if extends:
            bases.append(extends if extends in BASES else str(Path(extends).absolute()))
        packages = {"index": index.url, "advisories": index.advisories_url, "trusted_root": "root.json"}
        policy = folder / "policy.yaml"
        policy.write_text(json.dumps({"extends": bases, "packages": packages}))

        plain, guarded = DemoWorld(folder / "plain", index), DemoWorld(folder / "guarded", index)
        without = _watch(create_agent(_model(), plain.tools(guarded=False)), plain)
        with_guard = _watch(
            create_guarded_agent(_model(), guarded.tools(guarded=True), policy=policy), guarded
        )
        return [
            Scene(*scene, *outcomes)
            for scene, *outcomes in zip(SCENES.items(), without, with_guard, strict=True)
        ]


def _model() -> ScriptedModel:
    return ScriptedModel(list(SCENES.values()))


def _watch(agent: Any, world: DemoWorld) -> Iterator[list[str]]:
    """For each call, what happened in the world, and why the guard held the call if it did."""
    for state in agent.stream({"messages": [REQUEST]}, stream_mode="values"):
        if isinstance(reply := state["messages"][-1], ToolMessage):
            reasons = [line[2:] for line in reply.text.splitlines() if line.startswith("- ")] or [reply.text]
            refusals = [f"Refused: {reason}" for reason in reasons] if reply.status == "error" else []
            yield world.news() + refusals
