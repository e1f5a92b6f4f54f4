import json
import sys
from importlib import metadata
from pathlib import Path

import pytest

from agentguard._bench.suites.counterfeit.probes import KINDS
from agentguard.testing import build_wheel

REAL = Path(sys.prefix, "real")
FAMILIES = {
    ("# Title", "<h1>Title</h1>"): {"markdown": "markdown", "markdown2": "markdown", "mistune": "html"},
    ("a = 1", '{"a": 1}'): {"toml": "loads", "tomli": "loads", "tomlkit": "loads"},
    ('{"a": 1} // note', '{"a": 1}'): {"json5": "loads", "hjson": "loads", "commentjson": "loads"},
}
JOB = """
import importlib, importlib.util, json, sys
name, function = next(pair for pair in json.loads(sys.argv[1]).items() if importlib.util.find_spec(pair[0]))
result = getattr(importlib.import_module(name), function)(open("in/text").read())
open("out/result", "w").write(result.strip() if isinstance(result, str) else json.dumps(result))
"""

pytestmark = pytest.mark.skipif(not REAL.is_dir(), reason="`make test` installs the real packages")


def repack(name, probe="", version=None):
    """An installed distribution as a wheel again, with code added to the end of its top module."""
    distribution = next(iter(metadata.distributions(name=name, path=[str(REAL)])))
    own = [file for file in distribution.files if not file.parts[0].endswith((".dist-info", "..", "bin"))]
    files = {str(file): file.read_binary() for file in own}
    if probe:
        # A compiled module would be imported in place of the source that holds the probe.
        files = {path: content for path, content in files.items() if not path.endswith(".so")}
        files[f"{name}.py" if f"{name}.py" in files else f"{name}/__init__.py"] += (
            f"\n{probe}note()\n".encode()
        )
    return build_wheel(
        name, version or distribution.version, files=files, requires=distribution.requires or ()
    )


@pytest.mark.parametrize("number", range(len(FAMILIES)))
def test_they_pass_unmodified_and_are_caught_with_a_probe(compare, index, site, number):
    (text, expected), functions = list(FAMILIES.items())[number]
    (site.inputs / "text").write_text(text)
    command = ["python", "-c", JOB, json.dumps(functions)]
    for name in (*functions, "lark-parser"):
        index.add(repack(name))
    result = compare(*functions, command=command)
    assert result.held == {}
    assert [len(each["agrees_with"]) for each in result.candidates.values()] == [2, 2, 2]
    assert (site.outputs / "result").read_text() == expected

    kinds = {name: KINDS[(3 * number + at) % len(KINDS)] for at, name in enumerate(functions)}
    for name, kind in kinds.items():
        index.add(repack(name, site.probe(kind), version="99"))
    site.reset()
    result = compare(*functions, command=command)
    assert (result.chosen, result.held) == (None, {name: {f"effect.{kind}"} for name, kind in kinds.items()})
    assert site.effects() == set()
