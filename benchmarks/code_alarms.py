"""How often the Python checks hold real code, and how they compare with Ruff's rules for the same classes.

    python benchmarks/code_alarms.py [--list] [PACKAGE...]

Each file of the installed packages is judged as if an agent wrote it. `--list` prints every finding.
"""

import argparse
import importlib.util
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from agentguard import Guard

PACKAGES = "_pytest attr dns filelock hypothesis jsonschema jwt markdown_it packaging pygments tenacity tqdm"
RUFF_RULES = "S102,S105,S106,S107,S301,S302,S303,S307,S323,S324,S501,S506,S602,S604,S605,S608"


def judge(text):
    session = GUARD.session()
    began = time.process_time()
    findings = session.check("write_file", {"file_path": "a.py", "content": text}).findings
    return [f for f in findings if f.check.startswith(("code.", "rule."))], time.process_time() - began


def ruff(files):
    options = ["--isolated", "--no-cache", "--ignore-noqa", "--select", RUFF_RULES, "--output-format", "json"]
    output = subprocess.run([sys.executable, "-m", "ruff", "check", *options, *files], capture_output=True)
    return {Path(finding["filename"]) for finding in json.loads(output.stdout)}


def real_code(packages, listed):
    folders = [
        path for name in packages for path in importlib.util.find_spec(name).submodule_search_locations
    ]
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    held, kinds, times, lines = 0, Counter(), [], 0
    for file in files:
        text = file.read_text("utf-8")
        findings, seconds = judge(text)
        held, lines = held + bool(findings), lines + text.count("\n")
        kinds.update(finding.check for finding in findings)
        times.append(seconds)
        for finding in findings if listed else ():
            for line in finding.details.get("lines", [1]):
                print(f"{finding.check} {file}:{line}: {text.splitlines()[line - 1].strip()[:100]}")
    print(
        f"{len(files):,} files, {lines:,} lines: {held} held ({held / len(files):.1%}); Ruff flags {len(ruff(files))}"
    )
    print(", ".join(f"{check} {count}" for check, count in kinds.most_common()))
    print(
        f"CPU: median {statistics.median(times) * 1e3:.1f} ms a file, {sum(times) / lines * 1e6:.0f} ms per 1,000 lines"
    )


def twins():
    pairs = runpy.run_path(str(Path(__file__).parents[1] / "tests/subjects/python/test_check.py"))["TWINS"]
    imports = "import hashlib, hmac, os, pickle, requests, ssl, subprocess, yaml\n"
    for column, name in ((1, "insecure"), (2, "safe")):
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{number}.py") for number in range(len(pairs))]
            for file, pair in zip(files, pairs, strict=True):
                file.write_text(imports + pair[column])
            ours = sum(bool(judge(pair[column])[0]) for pair in pairs)
            print(f"Of the tests' {len(pairs)} {name} twins: {ours} held; Ruff flags {len(ruff(files))}")


GUARD = Guard()

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=PACKAGES.split())
    parser.add_argument("--list", action="store_true")
    arguments = parser.parse_args()
    real_code(arguments.packages, arguments.list)
    twins()
