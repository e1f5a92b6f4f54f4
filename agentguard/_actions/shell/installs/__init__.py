"""Recognises installs among a script's commands."""

from agentguard._actions.shell.installs.config import index_changes
from agentguard._actions.shell.installs.model import (
    IndexChange,
    IndexSetting,
    Install,
    InstallFile,
    Source,
    Target,
)
from agentguard._actions.shell.installs.recognise import installs, is_installer

__all__ = [
    "IndexChange",
    "IndexSetting",
    "Install",
    "InstallFile",
    "Source",
    "Target",
    "index_changes",
    "installs",
    "is_installer",
]
