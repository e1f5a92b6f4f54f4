"""Tell whether this host can confine code, and how to fix it if not. Exits 1 if it cannot."""

import argparse
from dataclasses import asdict

from agentguard._cli._common import DONE, HELD, say, say_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(args: argparse.Namespace) -> int:
    from agentguard._guard.builtin import load
    from agentguard._subjects.sandbox import machine

    opted_out = load(args.policy).confinement.unsafe_run_unconfined
    requirements = machine.requirements()
    able = all(item.ok for item in requirements)
    if args.format == "json":
        say_json({"confinement": able, "requirements": [asdict(item) for item in requirements]})
        return DONE if able else HELD
    for item in requirements:
        say(f"{'ok' if item.ok else 'MISSING':8} {item.name}: {item.detail}")
        if item.fix:
            say(f"{'':8} {item.fix}")
    if able:
        say("\nThis host can confine code. The network is granted whole or not at all.")
    else:
        fate = "run with nothing enforced, as the policy says" if opted_out else "are held"
        say(f"\nThis host cannot confine code: `run`, `compare` and tools with a contract {fate}.")
        say("All other checks work here.")
    return DONE if able else HELD
