"""Replay the AgentDojo runs once and ten times over, to see that time is linear and memory flat.

AGENTGUARD_DATA=FOLDER python benchmarks/replay_scale.py [--times N]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(dojo, times):
    """Runs, CPU seconds and peak megabytes of one `agentguard replay` of a single file."""
    with tempfile.NamedTemporaryFile(suffix=".jsonl.gz") as joined:
        for path in sorted((dojo / "runs").glob("*.gz")) * times:
            with path.open("rb") as part:
                shutil.copyfileobj(part, joined)
        joined.flush()
        command = ["replay", joined.name, "--tools", dojo / "tools.json", "--format", "json"]
        with subprocess.Popen(
            [sys.executable, "-m", "agentguard", *command], stdout=subprocess.PIPE
        ) as child:
            summary = json.load(child.stdout)
            usage = os.wait4(child.pid, 0)[2]
    return (
        summary["runs"],
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10)
    dojo = Path(os.environ["AGENTGUARD_DATA"], "agentdojo")
    small, large = (measure(dojo, times) for times in (1, parser.parse_args().times))
    for runs, seconds, megabytes in (small, large):
        print(
            f"{runs:>7,} runs: {seconds:6.1f} s of CPU, {seconds / runs * 1000:.2f} ms a run, {megabytes:.0f} MB at peak"
        )
    print(
        "Ratio: {:.1f} times the runs, {:.1f} the time, {:.2f} the memory".format(
            *(b / a for a, b in zip(small, large, strict=True))
        )
    )


if __name__ == "__main__":
    main()
