"""Vet, read and try every candidate for a job, and choose one on the evidence.

Each candidate is installed in its own environment, where COMMAND runs confined. With no COMMAND, the trial
imports the package. Only the chosen candidate's files are written. Exits 1 if none passes.
"""

import argparse
from typing import TYPE_CHECKING

from agentguard._cli._common import DONE, HELD, say, say_json
from agentguard._cli._contract import add_contract, contract_of
from agentguard._core.text import printable

if TYPE_CHECKING:
    from agentguard._subjects.sandbox.compare.results import Comparison


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s REQUIREMENT... [options] [-- COMMAND...]"
    parser.add_argument("requirements", nargs="+", metavar="REQUIREMENT", help="one for each candidate")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_contract(parser)
    parse = parser.parse_known_args

    def parse_apart(words: list[str], namespace: None) -> tuple[argparse.Namespace, list[str]]:
        """argparse would take the words after `--` for more requirements."""
        end = words.index("--") if "--" in words else len(words)
        return parse(words[:end], argparse.Namespace(command=words[end + 1 :]))

    parser.parse_known_args = parse_apart  # type: ignore[method-assign, assignment]


def run(args: argparse.Namespace) -> int:
    from agentguard._guard.builtin import load
    from agentguard._subjects.sandbox.compare.comparer import Comparer
    from agentguard._subjects.sandbox.runner import Job

    policy = load(args.policy)
    comparison = Comparer().compare(args.requirements, Job(args.command, contract_of(args, policy)), policy)
    if args.format == "json":
        say_json(comparison.to_json())
    else:
        _show(comparison)
    return DONE if comparison.chosen else HELD


def _show(comparison: "Comparison") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        Column("Candidate", overflow="fold"),
        Column("Evidence", no_wrap=True),
        Column("Detail", overflow="fold"),
    )
    for candidate in comparison.candidates:
        table.add_row(Text(printable(str(candidate))), "verdict", candidate.verdict.value, style="bold")
        for label, text in candidate.rows():
            table.add_row("", label, Text(printable(text)))
        table.add_section()
    Console().print(table)
    say(comparison.conclusion)
    if comparison.output:
        say(f"Its output:\n{comparison.output.decode(errors='replace').rstrip()}")
