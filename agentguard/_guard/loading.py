"""A user's own objects, named on the command line as `module:name`."""

import importlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agentguard._core import Finding, InputError
from agentguard._core.checks import Check, CheckInput, register


def imported(spec: str) -> Any:
    """The object that `module:name` names. The module may be in the current folder."""
    module, _, name = spec.partition(":")
    if not (module and name) or module.endswith(".py"):
        raise InputError(
            f"`{spec}` cannot be loaded: write MODULE:NAME, such as `app:tools` for `tools` in app.py."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(f"`{spec}` cannot be loaded: {type(error).__name__}: {error}") from None


@cache
def load_model(spec: str) -> Any:
    """A chat model, from `module:name` (a model, or a function that gives one) or LangChain's `provider:model`."""
    from langchain_core.language_models import BaseChatModel

    try:
        found = imported(spec)
    except InputError as problem:
        try:
            from langchain.chat_models import init_chat_model

            return init_chat_model(spec)
        except Exception as error:
            raise InputError(f"{problem}\nNor can LangChain load it as provider:model: {error}") from None
    model = found() if callable(found) and not isinstance(found, BaseChatModel) else found
    if not isinstance(model, BaseChatModel):
        raise InputError(f"`{spec}` gives a {type(model).__name__}, not a LangChain chat model.")
    return model


def imported_all(specs: Iterable[str]) -> list[Any]:
    """The objects that these name. Each names one, or a list of them."""
    found = [imported(spec) for spec in specs]
    return [item for each in found for item in (each if isinstance(each, list | tuple) else [each])]


def load_checks(specs: Iterable[str]) -> list[Check]:
    """The checks that these name, in a form that can be sent to a worker process."""
    return [_ImportedCheck(spec, position) for spec in specs for position in range(len(_checks_at(spec)))]


@cache
def _checks_at(spec: str) -> list[Check]:
    """The checks that one `module:name` names. Raises `InputError` if any is none."""
    checks = imported_all([spec])
    for check in checks:
        try:
            register(check)
        except InputError as problem:
            raise InputError(f"`{spec}` cannot be used: {problem}") from None
    return checks


@dataclass(frozen=True)
class _ImportedCheck:
    """A check that each process imports for itself, so that a closure or a lambda need not pickle."""

    spec: str
    position: int

    @property
    def __name__(self) -> str:
        return register(_checks_at(self.spec)[self.position]).name

    def __call__(self, case: CheckInput) -> Iterable[Finding] | None:
        return _checks_at(self.spec)[self.position](case)
