"""Vet packages, and install exactly the files that were vetted."""

import argparse

from agentguard._cli._common import DONE, HELD
from agentguard._cli._vetting import add_arguments, report, vet_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from agentguard._subjects.packages.evidence.wheelhouse import InstallError
    from agentguard._subjects.packages.installing import install

    vetting = vet_arguments(args)
    if vetting.held:
        report(args, vetting, "Nothing was installed.")
        return HELD
    try:
        install(vetting.closure, vetting.policy, args.python)
    except InstallError as error:
        report(args, vetting, f"The install failed. {error}")
        return HELD
    report(args, vetting, f"Installed for {args.python}.")
    return DONE
