"""What every command shares: exit statuses, `--policy` and output."""

import argparse
import json
import sys

from agentguard._model.text import printable

DONE, HELD, BAD_INPUT, CRASHED = range(4)


def add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy",
        default=argparse.SUPPRESS,
        help="a policy file, or default, strict or none (default: default)",
    )


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(value: object, *, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent))
