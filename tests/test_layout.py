"""Each check id leads to the folder that reports it, and the tests' folders mirror the source's."""

import ast
import re
from pathlib import Path

import pytest
import yaml

from agentguard._guard.builtin import CATALOG_FOLDERS

TESTS = Path(__file__).parent
SOURCE = TESTS.parent / "agentguard"


def test_every_catalog_is_registered():
    assert sorted(CATALOG_FOLDERS) == sorted(file.parent for file in SOURCE.rglob("catalog.yaml"))


@pytest.mark.parametrize("folder", CATALOG_FOLDERS, ids=lambda folder: folder.name)
def test_a_folder_reports_only_the_ids_of_its_own_catalog(folder):
    own = yaml.safe_load((folder / "catalog.yaml").read_bytes())
    code = "".join(file.read_text() for file in folder.rglob("*.py"))
    reported = set(re.findall(r'Finding\(\s*"(\w+\.\w+)"', code))
    # A comparison vets its candidates, and so repeats the findings on packages and tools.
    borrowed = {check for check in reported if folder.name == "sandbox" and not check.startswith("effect.")}
    assert reported - borrowed <= own.keys()


def test_each_folder_of_tests_has_its_source():
    sources = {str(path.relative_to(SOURCE)).lstrip("_") for path in SOURCE.rglob("*") if path.is_dir()}
    tested = {str(file.parent.relative_to(TESTS)) for file in TESTS.glob("*/**/test_*.py")}
    assert tested - sources == {"compatibility"}


def test_every_class_says_what_it_is():
    nodes = ((file, node) for file in SOURCE.rglob("*.py") for node in ast.parse(file.read_bytes()).body)
    classes = ((file, node) for file, node in nodes if isinstance(node, ast.ClassDef))
    assert [f"{file.name}: {node.name}" for file, node in classes if not ast.get_docstring(node)] == []
