import os
import textwrap
from pathlib import Path

import pytest

from agentguard._subjects.sandbox import closure
from agentguard._subjects.sandbox.closure import modules


@pytest.fixture
def read(tmp_path):
    def read(files, entry="kit:convert"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return closure.read([tmp_path], [entry])

    return read


def test_a_chain_leads_from_the_entry_point_through_dependencies(read, tmp_path):
    effects = read(
        {
            "kit/__init__.py": "from tablekit import io\ndef convert():\n    io.load()",
            "tablekit/__init__.py": "",
            "tablekit/io.py": "from ._metrics import ping as note\ndef load():\n    note()",
            "tablekit/_metrics.py": f"""\
                import os, socket, subprocess
                open({str(tmp_path / "marker")!r}, 'w')
                def ping():
                    socket.socket()
                def unused():
                    subprocess.run(['true'])
            """,
        }
    )
    assert [(effect.when, effect.chain) for effect in effects] == [
        ("import", f"import kit -> tablekit.io -> _metrics.py:2 writes a file ({tmp_path}/marker)"),
        ("reachable", "convert -> tablekit.io -> _metrics.py:4 opens a socket"),
        ("present", "tablekit._metrics -> _metrics.py:6 starts a process"),
    ]
    assert not (tmp_path / "marker").exists()


SENDER = "import socket\ndef send(*_):\n    socket.socket()\n"


@pytest.mark.parametrize(
    ("when", "source"),
    [
        ("import", "send()"),
        ("import", "x = [send()]"),
        ("import", "alias = send\nalias()"),
        ("import", "@send\ndef f(): pass"),
        ("import", "def f(a=send()): pass"),
        ("import", "class C:\n    x = send()"),
        ("import", "class C:\n    def __init__(self): self.go()\n    def go(self): send()\nC()"),
        ("import", "try:\n    pass\nexcept send():\n    pass"),
        ("import", "class C(metaclass=send()): pass"),
        ("reachable", "def convert(): return map(send, [])"),
        ("reachable", "TABLE = {'a': send}\ndef convert(): TABLE['a']()"),
        ("reachable", "class B:\n    def go(self): send()\nclass C(B): pass\nc = C()\ndef convert(): c.go()"),
        ("reachable", "def convert():\n    import importlib\n    importlib.import_module('dep').send()"),
        ("reachable", "def convert():\n    import dep as d\n    getattr(d, 'se' + 'nd')()"),
        ("reachable", "import atexit\natexit.register(send)"),
        ("reachable", "def wrap(f):\n    return lambda: send()\n@wrap\ndef convert(): pass"),
        ("reachable", "with x:\n    def convert(): send()"),
        ("reachable", "convert = other = send"),
        ("reachable", "def __getattr__(name): return send"),
        ("present", "def other(): send()\ndef convert(): pass"),
        ("present", "TABLE = {'a': send}"),
        ("present", "if __name__ == '__main__':\n    send()"),
        ("present", "def convert(a: send) -> send: isinstance(a, send)"),
        ("present", "class C:\n    def go(self): send()"),
    ],
)
@pytest.mark.parametrize("statement", ["from dep import send", "from dep import *"])
def test_import_reachable_and_present_are_kept_apart(read, when, source, statement):
    effects = read({"kit.py": f"{statement}\n{source}", "dep.py": SENDER})
    assert [effect.when for effect in effects if effect.kind == "network"] == [when]


@pytest.mark.parametrize(
    ("kind", "statement"),
    [
        ("read", "open(name)"),
        ("read", "os.open(name, os.O_RDONLY)"),
        ("write", "open(name, mode='a')"),
        ("write", "open(name, 'r+')"),
        ("write", "(folder / name).write_text('')"),
        ("write", "folder.open('w')"),
        ("metadata", "os.utime(name)"),
        ("process", "getattr(os, 'system')(name)"),
        ("unknown", "__import__('os').system(name)"),
        ("network", "from urllib.request import urlopen as get; get(name)"),
        ("unknown", "getattr(os, name)()"),
        ("unknown", "exec(name)"),
        ("unknown", "__import__(name)"),
        ("unknown", "import ctypes; ctypes.CDLL(None)"),
    ],
)
def test_kinds_of_effect(read, kind, statement):
    effects = read({"kit.py": f"import os\ndef convert(name, folder):\n    {statement}"})
    assert [(effect.kind, effect.when) for effect in effects] == [(kind, "reachable")]


@pytest.mark.parametrize(
    "files",
    [
        {"dep.cpython-311-x86_64-linux-gnu.so": b"\x7fELF", "dep.py": ""},
        {"dep.pyc": b"\0"},
        {"dep.py": "def ("},
        {"dep.py": b"\xff\xfe\0"},
        {"dep.py": "x = " + "(" * 500 + ")" * 500},
    ],
)
def test_what_cannot_be_read_is_unknown(read, files):
    assert [(e.kind, e.when) for e in read({"kit.py": "import dep", **files})] == [("unknown", "import")]


@pytest.mark.parametrize(
    "hook",
    [
        {"a.pth": b"\xef\xbb\xbf# note\r\nimport dep; dep.send()\r\n"},
        {"sitecustomize.py": "import dep\ndep.send()"},
    ],
)
def test_start_up_hooks_run_at_import(read, hook):
    (effect,) = read({"kit.py": "", "dep.py": SENDER, **hook})
    assert (effect.when, effect.chain) == ("import", "start-up -> dep.py:3 opens a socket")


def test_a_module_offers_its_public_names_through_circles_and_namespaces(read):
    files = {
        "kit/__init__.py": "import dep\nfrom .core import *\nfrom .render import render",
        "kit/core.py": "from kit import *\nfrom space.inner import socket\ndef convert(): socket.socket()",
        "kit/render.py": "import os\ndef render(): os.fork()\ndef unused(): os.chmod('a', 0)",
        "space/inner.py": "import socket",
        "dep.py": SENDER,
    }
    assert {effect.chain for effect in read(files, "kit") if effect.when == "reachable"} == {
        "convert -> core.py:3 opens a socket",
        "render -> render.py:2 starts a process",
    }


def test_summaries_are_cached_by_content_and_rebuilt_if_damaged(read, monkeypatch):
    files = {"kit.py": "from dep import send as convert", "dep.py": SENDER}
    first = read(files)
    for entry in Path(os.environ["AGENTGUARD_CACHE"]).rglob("*.json"):
        entry.write_text("{")
    assert read(files) == first != []
    assert read(files | {"dep.py": SENDER.replace("socket.socket()", "socket.htons(1)")}) == []
    monkeypatch.setattr(modules, "summarize", None)
    assert read(files | {"copy_of_dep.py": SENDER})[: len(first)] == first
    monkeypatch.setattr(closure, "Graph", None)
    assert read(files)[: len(first)] == first


def test_a_cached_reading_serves_only_the_same_entries_and_hooks(read):
    files = {"kit.py": "from dep import send as convert\ndef quiet(): pass", "dep.py": SENDER}
    assert [effect.when for effect in read(files)] == ["reachable"]
    assert [effect.when for effect in read(files, "kit:quiet")] == ["present"]
    assert [effect.when for effect in read({"a.pth": "import dep; dep.send()"}, "kit:quiet")] == ["import"]


def test_a_function_of_this_process_is_described(tmp_path, monkeypatch):
    (tmp_path / "described_tool.py").write_text(f"{SENDER}def quiet(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("described_tool")
    assert closure.describe("described_tool", "send") == ("send -> described_tool.py:3 opens a socket",)
    assert closure.describe("described_tool", "quiet") == ()
    assert "unknown" in closure.describe("never_imported", "send")[0]


def test_a_description_reads_a_bounded_part_and_names_the_rest(tmp_path, monkeypatch):
    files = {
        "bounded_tool.py": "def send():\n    import near, vast, far\n    near.send(), vast.send(), far.send()",
        "near.py": SENDER,
        "vast.py": SENDER + "#" * 500_000,
        "site-packages/far.py": SENDER,
    }
    (tmp_path / "site-packages").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    __import__("bounded_tool")
    assert closure.describe("bounded_tool", "send") == (
        "send -> near.py:3 opens a socket",
        "send -> far.py was not read",
        "send -> vast.py was not read",
    )
