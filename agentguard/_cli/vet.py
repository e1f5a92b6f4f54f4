"""Judge packages and all that they depend on, without installing or running anything."""

import argparse

from agentguard._cli._common import DONE, HELD
from agentguard._cli._vetting import add_arguments, report, vet_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("--environment", action="store_true", help="vet the releases that are installed now")


def run(args: argparse.Namespace) -> int:
    vetting = vet_arguments(args, environment=args.environment)
    report(args, vetting)
    return HELD if vetting.held else DONE
