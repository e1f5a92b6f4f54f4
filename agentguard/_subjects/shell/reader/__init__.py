"""A pure reader of shell text: which commands would run, on what, and what they would install."""

from agentguard._subjects.shell.reader.installs import (
    DirectReference,
    IndexChange,
    IndexSetting,
    Install,
    InstallDestination,
    InstallFile,
)
from agentguard._subjects.shell.reader.model import (
    Change,
    Code,
    Command,
    Origin,
    Problem,
    Redirect,
    Send,
    Word,
)
from agentguard._subjects.shell.reader.paths import HOME, START, UNKNOWN, located
from agentguard._subjects.shell.reader.script import Script, read_shell
from agentguard._subjects.shell.reader.state import ShellState

__all__ = [
    "HOME",
    "START",
    "UNKNOWN",
    "Change",
    "Code",
    "Command",
    "DirectReference",
    "IndexChange",
    "IndexSetting",
    "Install",
    "InstallDestination",
    "InstallFile",
    "Origin",
    "Problem",
    "Redirect",
    "Script",
    "Send",
    "ShellState",
    "Word",
    "located",
    "read_shell",
]
