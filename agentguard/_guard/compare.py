"""`agentguard.compare`."""

import os
from collections.abc import Iterable, Mapping, Sequence

from agentguard._core import InputError
from agentguard._core.policy.contracts import contract_from
from agentguard._guard.builtin import load
from agentguard._subjects.sandbox.compare.comparer import Comparer
from agentguard._subjects.sandbox.compare.results import Comparison
from agentguard._subjects.sandbox.runner import Job


def compare(
    requirements: Iterable[str],
    command: Sequence[str] = (),
    *,
    policy: str | os.PathLike[str] | None = None,
    contract: str | Mapping[str, object] | None = None,
) -> Comparison:
    """Try every candidate for a job under confinement, and keep the outputs of the best that passes.

    Args:
        requirements: One for each candidate.
        command: What to run in each candidate's environment. If empty, the trial imports the package.
        policy: A policy file, or `default`, `strict` or `none`.
        contract: The name of one of the policy's `contracts`, or the keys of one. If omitted, nothing is granted.
    """
    if isinstance(requirements, str) or isinstance(command, str):
        raise InputError("The requirements and the command must each be a list of strings.")
    loaded = load(policy)
    job = Job(command, contract_from(contract, loaded.contracts))
    return Comparer().compare(requirements, job, loaded)
