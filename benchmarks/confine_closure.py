"""Time the reading of langchain-core's closure against only parsing its files.

python benchmarks/confine_closure.py
"""

import ast
import os
import resource
import statistics
import tempfile
import time
import warnings
from collections import Counter
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from agentguard._subjects.sandbox import closure

ROUNDS = 5


def link_closure(name, site):
    """Lay out a distribution and all that it requires, from this environment, as a site folder."""
    distribution = metadata.distribution(name)
    for file in distribution.files:
        if ".." not in file.parts and file.suffix != ".pyc" and not (site / file).exists():
            (site / file).parent.mkdir(parents=True, exist_ok=True)
            (site / file).symlink_to(file.locate())
    for requirement in map(Requirement, distribution.requires or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            link_closure(requirement.name, site)


def timed(function):
    began = time.process_time()
    function()
    return time.process_time() - began


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder, "site")
        link_closure("langchain-core", site)
        files = list(site.rglob("*.py"))
        public = [path for path in (site / "langchain_core").iterdir() if not path.name.startswith("_")]
        entries = ["langchain_core", *(f"langchain_core.{path.stem}" for path in public)]

        def parse():
            for file in files:
                ast.parse(file.read_bytes())

        def read():
            return closure.read([site], entries)

        rounds = []
        for number in range(ROUNDS):
            os.environ["AGENTGUARD_CACHE"] = f"{folder}/cache-{number}"
            rounds.append((timed(parse), timed(read), timed(read)))
        counts = Counter(effect.when for effect in read())
    parsing, cold, warm = map(statistics.median, zip(*rounds, strict=True))
    print(f"{len(files)} files, {len(entries)} entry modules, effects: {dict(counts)}")
    print(f"parse only  {parsing:.2f} s of processor time, median of {ROUNDS}")
    print(f"cold        {cold:.2f} s, {cold / parsing:.2f} times parsing (target: 3)")
    print(
        f"warm        {warm:.2f} s, {warm / parsing:.2f} times parsing, {warm / cold:.2f} times cold (target: 0.1)"
    )
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB (target: 500)")


if __name__ == "__main__":
    main()
