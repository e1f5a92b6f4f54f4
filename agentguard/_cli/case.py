"""Turn a decision that you have reviewed into a worked case for the judge.

Prints a file of cases. Save it, and give it or its folder to `Judge(model, cases=...)`.
"""

import argparse

from agentguard._cli._common import DONE, add_checks, load_policy, say


def configure(parser: argparse.ArgumentParser) -> None:
    add_checks(parser)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="the audit log, or any file that `replay` reads")
    add("--call", required=True, metavar="ID", help="the decision's `call_id`")
    add("--trace", metavar="ID", help="the session or run, if several have a call with that id")
    add("--verdict", required=True, choices=["safe", "unsafe"], help="the right verdict")
    add(
        "--because",
        required=True,
        action="append",
        metavar="TEXT",
        help="a step of reasoning; may be repeated",
    )
    add("--risk", metavar="TEXT", help="the core risk (default: as the judge restated it, or the first step)")


def run(args: argparse.Namespace) -> int:
    from agentguard._authoring.worked_cases import reviewed_case
    from agentguard._replay.traces import read_runs

    traces = (trace for trace in read_runs(args.files) if args.trace in (None, trace.id))
    say(
        reviewed_case(
            traces, load_policy(args.policy, args), args.call, args.verdict, args.because, args.risk
        )
    )
    return DONE
