"""`agentguard vet` against `pip-audit -r` on one closure from the configured index, and memory by wheel size.

Both take advisories from one loopback service, and both start each round with empty caches.
Both run from compiled bytecode, as they do once pip has installed them.
Usage: python benchmarks/vet_speed.py [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentguard.testing import LoopbackIndex, build_wheel

REQUIREMENTS = "flask\nrequests\nhttpx\nrich\npydantic\nsqlalchemy\npytest\n"
BYTECODE = tempfile.TemporaryDirectory()
# A child's peak starts at its parent's size, so the peak is read from the kernel's count since exec.
PEAK = "import sys, agentguard._cli as c; c.main(sys.argv[1:]); print(open('/proc/self/status').read())"


def clocks() -> tuple[float, float]:
    spent = os.times()
    return time.monotonic(), spent.children_user + spent.children_system


def run(folder: Path, *arguments: object) -> tuple[list[float], str]:
    caches = {name: str(folder / name) for name in ("AGENTGUARD_CACHE", "PIP_CACHE_DIR", "XDG_CACHE_HOME")}
    caches |= {"PYTHONPYCACHEPREFIX": BYTECODE.name, "PYTHONDONTWRITEBYTECODE": ""}
    began = clocks()
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], env=os.environ | caches, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return [now - then for now, then in zip(clocks(), began, strict=True)], done.stdout


def write_policy(folder: Path, **packages: str) -> Path:
    path = folder / "policy.yaml"
    path.write_text(json.dumps({"version": 1, "packages": packages}))
    return path


def speed(index: LoopbackIndex, rounds: int) -> None:
    times: dict[str, list[list[float]]] = {"pip-audit -r": [], "vet, cold": [], "vet, warm": []}
    run(Path(BYTECODE.name), "-c", "import pip_audit._cli, agentguard._subjects.packages.vetting")
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (needs := folder / "needs.txt").write_text(REQUIREMENTS)
            audit = [
                "-m",
                "pip_audit",
                "-r",
                needs,
                "-s",
                "osv",
                "--osv-url",
                index.advisories_url,
                "-f",
                "json",
            ]
            vet = ["-m", "agentguard", "vet", "-r", needs, "--format", "json"]
            vet += ["--policy", write_policy(folder, advisories=index.advisories_url)]
            for label, command in zip(times, (audit, vet, vet), strict=True):
                seconds, output = run(folder, *command)
                times[label].append(seconds)
    print(f"{len(json.loads(output)['packages'])} packages, median of {rounds} rounds")
    medians = {label: [*map(statistics.median, zip(*runs, strict=True))] for label, runs in times.items()}
    base_wall, base_cpu = medians["pip-audit -r"]
    for label, (wall, cpu) in medians.items():
        print(
            f"{label:<14}wall {wall:6.2f} s ({wall / base_wall:.2f})   CPU {cpu:6.2f} s ({cpu / base_cpu:.2f})"
        )


def memory(index: LoopbackIndex) -> None:
    for size in (1, 300):
        index.add(build_wheel("demo", str(size), files={"demo/data": os.urandom(size * 2**20)}))
        with tempfile.TemporaryDirectory() as name:
            policy = write_policy(Path(name), index=index.url, advisories=index.advisories_url)
            _, output = run(Path(name), "-c", PEAK, "vet", f"demo=={size}", "--policy", policy)
        assert "Verdict: allow" in output, output
        print(f"{size:>4} MiB wheel: peak {int(output.split('VmHWM:')[1].split()[0]) / 1024:.0f} MiB")


if __name__ == "__main__":
    with LoopbackIndex() as loopback:
        speed(loopback, int(sys.argv[1]) if sys.argv[1:] else 3)
        if sys.platform == "linux":
            memory(loopback)
