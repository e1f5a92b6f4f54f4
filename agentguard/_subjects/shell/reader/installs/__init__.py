"""Recognises installs among a script's commands."""

from agentguard._subjects.shell.reader.installs.config import index_changes
from agentguard._subjects.shell.reader.installs.model import (
    DirectReference,
    IndexChange,
    IndexSetting,
    Install,
    InstallDestination,
    InstallFile,
)
from agentguard._subjects.shell.reader.installs.recognise import installs, is_installer

__all__ = [
    "DirectReference",
    "IndexChange",
    "IndexSetting",
    "Install",
    "InstallDestination",
    "InstallFile",
    "index_changes",
    "installs",
    "is_installer",
]
