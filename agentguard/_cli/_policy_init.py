"""Draft a commented policy from an agent's tools, an MCP server or recorded runs."""

import argparse
import os
from pathlib import Path

from agentguard._cli._common import DONE, say, warn
from agentguard._core import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", metavar="MODULE:NAME", help="a list of tools, a toolkit, an agent, or a function for one")
    add("--runs", nargs="+", default=[], metavar="FILE", help="traces or audit logs, or folders of them")
    add("--out", type=Path, metavar="FILE", help="a new file for the draft (default: standard output)")
    add("server", nargs="*", metavar="-- SERVER_COMMAND", help="an MCP server to start and ask for its tools")


def run(args: argparse.Namespace) -> int:
    from agentguard._authoring.drafting import ToolSurvey, draft
    from agentguard._core.policy import catalog
    from agentguard._guard.builtin import load
    from agentguard._replay.traces import read_runs

    if not (args.agent or args.runs or args.server):
        raise InputError("say where the tools are: --agent MODULE:NAME, --runs FILE, or -- SERVER_COMMAND.")
    if args.out and args.out.exists():
        raise InputError(f"{args.out} exists, and a draft replaces nothing. Name a new file.")
    base = load(args.policy)
    survey = ToolSurvey()
    if args.agent:
        survey.add_agent(args.agent)
    if args.server:
        survey.add_server(args.server)
    for trace in read_runs(args.runs):
        survey.add_trace(trace)
    if not survey:
        raise InputError("no tool was found there.")
    extends = args.policy or "default"
    if extends not in catalog.BASES:
        extends = os.path.join(".", os.path.relpath(extends, args.out.parent if args.out else "."))
    text = draft(survey, base, extends)
    if args.out:
        with args.out.open("x", encoding="utf-8") as file:
            file.write(text)
        warn(f"Drafted {args.out} for {len(survey)} tools. Check each effect before you use it.")
    else:
        say(text.rstrip("\n"))
    return DONE
