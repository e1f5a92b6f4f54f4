"""What `vet`, `install` and `lock` share: their arguments and their report."""

import argparse
import os
import sys
from collections import defaultdict
from typing import TYPE_CHECKING

from agentguard._cli._common import say, say_json
from agentguard._core import Finding, InputError, Verdict

if TYPE_CHECKING:
    from agentguard._subjects.packages.vetting import Vetting

_ROUTINE = {
    "package.attestation_absent": "No attestation",
    "package.sources": "On several indexes that agree",
    "package.undated": "No upload time",
    "package.advisories_unchecked": "The same for",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "requirements", nargs="*", metavar="REQUIREMENT", help="such as requests or 'flask>=3'"
    )
    parser.add_argument(
        "-r",
        "--requirement",
        dest="files",
        action="append",
        default=[],
        metavar="FILE",
        help="a requirements file, a pyproject.toml or a lock (pylock.toml, uv.lock, poetry.lock, pdm.lock)",
    )
    parser.add_argument(
        "-c", "--constraint", action="append", default=[], metavar="FILE", help="a constraints file"
    )
    parser.add_argument(
        "--python",
        default=os.environ.get("VIRTUAL_ENV") or sys.executable,
        help="the interpreter or virtual environment to work for (default: the active one)",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def vet_arguments(
    args: argparse.Namespace, *, environment: bool = False, baseline: str | None = None
) -> "Vetting":
    """Vet the requirements and files that the command line names."""
    from agentguard._guard.builtin import load
    from agentguard._subjects.packages.evidence.model import InstallRequest
    from agentguard._subjects.packages.evidence.target import find_python
    from agentguard._subjects.packages.vetting import vet

    if not (args.requirements or args.files or environment):
        raise InputError("Name a requirement, or a file of them with -r.")
    locks = [text for text in args.requirements if text.endswith((".toml", ".lock"))]
    request = InstallRequest(
        requirements=tuple(text for text in args.requirements if text not in locks),
        files=(*args.files, *locks),
        constraints=args.constraint,
        environment=environment,
        python=find_python(args.python),
        baseline=baseline,
    )
    return vet(request, load(args.policy))


def report(args: argparse.Namespace, vetting: "Vetting", outcome: str = "") -> None:
    """Print each package's verdict and findings, and then the outcome."""
    if args.format == "json":
        return say_json(vetting.to_json() | ({"outcome": outcome} if outcome else {}))
    packages = vetting.packages
    routine: defaultdict[str, list[str]] = defaultdict(list)
    for package in packages:
        digest = f"  sha256:{package.sha256[:12]}" if package.sha256 else ""
        say(f"{package.verdict:<14}{package.name} {package.version or ''}{digest}".rstrip())
        for finding in package.findings:
            if _is_routine(finding, routine):
                routine[finding.check].append(package.name)
            else:
                routine.setdefault(finding.check, [])
                say(f"{'':<14}{_line(finding)}")
    for check, names in routine.items():
        if names:
            say(f"{_ROUTINE[check]}: {', '.join(names)} [{check}]")
    for finding in vetting.general:
        say(_line(finding))
    held = sum(package.verdict is not Verdict.ALLOW for package in packages)
    count = "1 package" if len(packages) == 1 else f"{len(packages)} packages"
    return say(f"Verdict: {vetting.verdict} ({count}, {held} held). {outcome}".rstrip())


def _is_routine(finding: Finding, seen: dict[str, list[str]]) -> bool:
    """Whether it says nothing that a list of names does not."""
    if finding.check == "package.advisories_unchecked":
        return finding.check in seen
    if finding.check == "package.sources":
        return bool(finding.details["contest"] == "mirrored")
    return finding.check in _ROUTINE and finding.verdict is Verdict.ALLOW and not finding.waived


def _line(finding: Finding) -> str:
    return f"{finding.message} [{finding.check}]" + (f" Waived: {finding.waived}" if finding.waived else "")
