"""`compare` vets and reads its candidates in threads, each of which parses Python."""

import ast
import gc
import re
import sys
from pathlib import Path

import pytest

import agentguard
from agentguard._core.syntax import parse_python
from agentguard._subjects.packages.evidence.archives import is_namespace_stub
from agentguard._subjects.sandbox import closure


@pytest.fixture
def interrupted():
    """Whenever a collection inside a parse could let another thread in, do as it might: parse something else."""

    def parse_another(phase, info):
        frame = sys._getframe(1)
        if frame.f_code is ast.parse.__code__ and frame.f_back.f_globals["__name__"].startswith("agentguard"):
            ast.parse("1")

    thresholds = gc.get_threshold()
    gc.callbacks.append(parse_another)
    gc.set_threshold(10)
    yield
    gc.set_threshold(*thresholds)
    gc.callbacks.remove(parse_another)


def test_a_module_is_read_while_another_is_parsed(interrupted, write, tmp_path):
    write("import socket\n" + "table = [[1], [2]]\n" * 100 + "socket.socket()", "demo.py")
    assert [effect.kind for effect in closure.read([tmp_path], ["demo"])] == ["network"]


def test_a_wheel_is_inspected_while_a_module_is_parsed(interrupted):
    assert is_namespace_stub(b"from pkgutil import extend_path\n" * 50)


@pytest.mark.parametrize("collecting", [True, False])
def test_the_collector_is_left_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(SyntaxError):
            parse_python("(")
        assert gc.isenabled() is collecting
    finally:
        gc.enable()


def test_the_guard_parses_python_in_one_place():
    package = Path(agentguard.__file__).parent
    files = [file for file in package.rglob("*.py") if "_bench" not in file.relative_to(package).parts]
    parsing = [file.name for file in files if re.search(r"\bast\.parse\(", file.read_text("utf-8"))]
    assert parsing == ["syntax.py"]
