"""Draft a policy, test one on its example cases, or print the JSON Schema of policies."""

import argparse
from pathlib import Path

from agentguard._cli import _policy_init
from agentguard._cli._common import DONE, HELD, add_checks, add_policy, load_policy, say, say_json
from agentguard._core import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    init = actions.add_parser("init", help=_policy_init.__doc__)
    _policy_init.configure(init)
    init.set_defaults(action=_policy_init.run)
    test = actions.add_parser("test", help="run the cases in NAME.test.yaml against NAME.yaml")
    test.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="a policy, a case file or a folder")
    test.add_argument("--format", choices=["text", "json"], default="text")
    add_checks(test)
    test.set_defaults(action=_test)
    actions.add_parser("schema", help="print the JSON Schema of policies").set_defaults(action=_schema)
    for action in actions.choices.values():
        add_policy(action)


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status


def _test(args: argparse.Namespace) -> int:
    from agentguard._authoring.policy_tests import find, run_cases

    if not args.paths and not args.policy:
        raise InputError("name a policy, a case file or a folder to test.")
    pairs = [pair for path in args.paths or [Path(args.policy)] for pair in find(path)]
    outcomes = [
        outcome
        for policy, cases in pairs
        for outcome in run_cases(load_policy(args.policy or policy, args), cases)
    ]
    failed = [outcome for outcome in outcomes if outcome.problems]
    if args.format == "json":
        cases = [{**vars(outcome), "decision": outcome.decision.to_json()} for outcome in outcomes]
        say_json({"version": 1, "passed": len(outcomes) - len(failed), "failed": len(failed), "cases": cases})
    else:
        for outcome in failed:
            say(f"{outcome.where}: FAILED {outcome.name}: {'; '.join(outcome.problems)}")
            for finding in outcome.decision.findings:
                say(f"  {finding.verdict} [{finding.check}] {finding.message}")
        say(f"{len(outcomes) - len(failed)} passed, {len(failed)} failed")
    return HELD if failed else DONE


def _schema(args: argparse.Namespace) -> int:
    from pydantic.json_schema import GenerateJsonSchema

    from agentguard._core.policy.schema import PolicyFile

    say_json({"$schema": GenerateJsonSchema.schema_dialect, **PolicyFile.model_json_schema()})
    return DONE
