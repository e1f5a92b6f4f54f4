"""Show why a call got its verdict, and the smallest change that would allow it.

Give a trace or an audit log, or one call with --tool. Nothing is fetched and no tool runs.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from agentguard._cli._common import DONE, HELD, add_checks, load_policy, say, say_json, warn
from agentguard._core import Call, InputError, JsonObject, Verdict
from agentguard._core.data import to_data

if TYPE_CHECKING:
    from agentguard._authoring.explain import Moment
    from agentguard._replay.traces import Trace

_MAX_CALLS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add_checks(parser)
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a trace or an audit log; its held calls are explained")
    add("--call", metavar="ID", help="only the call with this id, held or not")
    add("--trace", metavar="ID", help="only the run with this id")
    add("--tool", metavar="NAME", help="the tool of a call that is given here; with FILE, only its calls")
    add("--args", metavar="JSON", help="that call's arguments")
    add("--user", metavar="TEXT", help="what the user said before it")
    add("--context", metavar="JSON", help="what rules see as `context`")
    add("--tools", metavar="FILE", help="tool definitions")
    add("--format", choices=["text", "json"], default="text")


def run(args: argparse.Namespace) -> int:
    from agentguard._authoring.explain import explain

    if args.file and (args.args or args.user or args.context):
        raise InputError("--args, --user and --context describe a call of their own. Leave out FILE.")
    if not args.file and not args.tool:
        raise InputError("name a trace or an audit log, or give a call with --tool and --args.")
    chosen = list(islice(_chosen(args), _MAX_CALLS + 1))
    explanations = [explain(moment) for moment in chosen[:_MAX_CALLS]]
    if args.format == "json":
        say_json({"version": 1, "calls": [explanation.to_json() for explanation in explanations]})
    else:
        say("\n\n".join("\n".join(each.lines()) for each in explanations) or "No call is held.")
    if len(chosen) > _MAX_CALLS:
        warn(f"These are the first {_MAX_CALLS}. Choose others with --trace, --call or --tool.")
    return HELD if any(moment.step.decision.held for moment in chosen) else DONE


def _chosen(args: argparse.Namespace) -> Iterator["Moment"]:
    """The calls to explain: those that `--call` or `--tool` names, or else all that are held."""
    from agentguard._authoring.explain import moments
    from agentguard._core.policy import catalog

    policy = load_policy(args.policy, args)
    source = args.policy or "default"
    extends = source if source in catalog.BASES else os.path.abspath(source)
    matched = False
    for trace in _traces(args):
        if args.trace not in (None, trace.id):
            continue
        for moment in moments(trace, policy, extends):
            decision = moment.step.decision
            if args.call in (None, decision.call.id) and args.tool in (None, decision.call.tool):
                matched = True
                if args.call or args.tool or decision.verdict is not Verdict.ALLOW:
                    yield moment
    if not matched:
        raise InputError(
            f"there is no such call in {args.file}. `agentguard replay --format jsonl` lists them."
        )


def _traces(args: argparse.Namespace) -> Iterator["Trace"]:
    """The traces in FILE, or one that is made of the call on the command line."""
    from agentguard._core.evidence import Message
    from agentguard._replay.traces import Batch, Exchange, Trace, Transcript, read_runs, read_tools

    tools = read_tools(args.tools) if args.tools else []
    if args.file:
        yield from read_runs([args.file], tools=tools)
        return
    entries: list[Message | Batch] = [Message("user", args.user)] if args.user else []
    entries.append([Exchange(Call(args.tool, _object(args.args, "--args")))])
    specs = {spec.name: spec for spec in tools}
    yield Trace("", "", Transcript(entries, time.time(), specs, _object(args.context, "--context")))


def _object(text: str | None, flag: str) -> JsonObject:
    try:
        value = to_data(json.loads(text or "{}"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flag} is not usable JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InputError(f'{flag} must be a JSON object, such as {{"name": "orders"}}.')
    return value
