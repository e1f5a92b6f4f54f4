"""Public names that are imported when they are first used."""

import importlib
from collections.abc import Callable, Mapping


def lazy(package: str, modules: Mapping[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`. `modules` says which of its modules defines each name."""

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        try:
            return getattr(importlib.import_module(f"{package}.{modules[name]}"), name)
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in ("langchain", "langgraph"):
                raise
            raise ModuleNotFoundError(f"{name} needs the extra agentguard-middleware[langchain].") from error

    return find
