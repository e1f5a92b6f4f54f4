"""A pure reader of shell text: which commands would run, on what, and what they would install."""

from agentguard._actions.shell.installs import IndexChange, IndexSetting, Install, InstallFile, Source, Target
from agentguard._actions.shell.model import Change, Code, Command, Origin, Problem, Redirect, Send, Word
from agentguard._actions.shell.paths import HOME, START, UNKNOWN, located
from agentguard._actions.shell.script import Script, read_shell
from agentguard._actions.shell.state import State

__all__ = [
    "HOME",
    "START",
    "UNKNOWN",
    "Change",
    "Code",
    "Command",
    "IndexChange",
    "IndexSetting",
    "Install",
    "InstallFile",
    "Origin",
    "Problem",
    "Redirect",
    "Script",
    "Send",
    "Source",
    "State",
    "Target",
    "Word",
    "located",
    "read_shell",
]
