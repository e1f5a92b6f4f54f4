"""Every check id, and its verdict under each built-in policy. There is one file per family.

A column holds a verdict, `skip` for a check that is off, or `own` for the verdict that the check itself
chose. `always` sets every column, and a `fixed` check can be neither changed nor waived.
"""

from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import yaml

Base: TypeAlias = Literal["none", "default", "strict"]
BASES: tuple[Base, ...] = get_args(Base)


@cache
def entries() -> dict[str, dict[str, Any]]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    return {check: entry for file in files for check, entry in yaml.safe_load(file.read_bytes()).items()}


def verdicts(base: Base) -> dict[str, str]:
    columns = ["strict", "default"] if base == "strict" else [base]
    return {
        check: next((entry[column] for column in [*columns, "always"] if column in entry), "skip")
        for check, entry in entries().items()
    }


def is_fixed(check: str) -> bool:
    return bool(entries().get(check, {}).get("fixed"))
