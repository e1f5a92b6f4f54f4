"""Vet packages, and record the closure, its publishers and its hashes in a pylock.toml."""

import argparse
from pathlib import Path

from agentguard._cli._common import DONE, HELD
from agentguard._cli._vetting import add_arguments, report, vet_arguments
from agentguard._core import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, default=Path("pylock.toml"), help="default: pylock.toml")


def run(args: argparse.Namespace) -> int:
    from packaging.pylock import is_valid_pylock_path

    from agentguard._subjects.packages.locking import write_lock

    if not is_valid_pylock_path(args.output):
        raise InputError(f"Installers would not read {args.output}. Name it pylock.toml or pylock.NAME.toml.")
    vetting = vet_arguments(args, baseline=str(args.output) if args.output.exists() else None)
    if vetting.held:
        report(args, vetting, f"{args.output} was not written.")
        return HELD
    write_lock(vetting.closure, args.output)
    report(args, vetting, f"Wrote {args.output}.")
    return DONE
