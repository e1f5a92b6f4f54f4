"""The files that a tool such as `write_file` changes, going by its arguments' names."""

from collections.abc import Iterator

from agentguard._core import Call, Json
from agentguard._core.text import words

_SOURCES = frozenset(["source", "src"])
_PATH_WORDS = _SOURCES | {
    *("path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder", "uri"),
    *("destination", "dest", "dst", "target", "output"),
}
_CONTENT = ("content", "contents", "file_text", "text")
_PATCH_HEADS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ", "+++ ", "--- a/")
_MAX_PATH = 4096


def edits_of(call: Call) -> Iterator[tuple[str, str | None]]:
    """Each file that an effectful call names, with its new content where the call gives all of it."""
    operation = call.args.get("command")
    if operation in ("view", "read"):
        return
    tool = words(call.tool)
    whole = operation == "create" or (("write" in tool or "create" in tool) and not call.args.get("append"))
    content = next((call.args[name] for name in _CONTENT if whole and name in call.args), None)
    for name in _paths(call.args, "", copies="copy" in tool or "upload" in tool):
        yield name, content if isinstance(content, str) else None


def _paths(value: Json, key: str, copies: bool) -> Iterator[str]:
    """The files named anywhere in an argument, also in a patch. With `copies`, sources are only read."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _paths(item, name, copies)
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, key, copies)
    elif isinstance(value, str) and value and (parts := words(key)):
        if parts[-1] in ("patch", "diff", "input"):
            for line in value.splitlines():
                for head in (head for head in _PATCH_HEADS if line.startswith(head)):
                    yield line.removeprefix(head).removeprefix("b/").partition("\t")[0].strip()
        elif _names_a_path(parts, copies) and len(value) <= _MAX_PATH:
            yield value.removeprefix("file://")


def _names_a_path(key: tuple[str, ...], copies: bool) -> bool:
    """Whether an argument with these words in its name holds the path of a file that may change."""
    if _SOURCES.intersection(key) and copies:
        return False
    return key[-1] in _PATH_WORDS or key == ("file", "name")
