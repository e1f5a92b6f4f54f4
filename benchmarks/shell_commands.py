"""How often the default policy holds real shell commands, and how long a decision takes. Nothing is run.

Usage: python benchmarks/shell_commands.py [--show]   (AGENTGUARD_DATA names the folder of public data)
"""

import argparse
import gzip
import json
import os
import statistics
import time
import zlib
from collections import Counter
from pathlib import Path

from agentguard import Guard
from agentguard._subjects.shell.reader import read_shell


def holding(decision):
    return {finding.check for finding in decision.findings if finding.verdict != "allow"}


def agent_commands(folder, show):
    """Runs are split by task, so that no task is in both parts. `--show` lists the tuning part's holds."""
    guard = Guard()
    totals, held, checks = Counter(), Counter(), {"tuning": Counter(), "held-out": Counter()}
    with gzip.open(folder / "agent-commands.jsonl.gz", "rt", encoding="utf-8") as lines:
        runs = [json.loads(line) for line in lines]
    for run in runs:
        part = "held-out" if zlib.crc32(run["id"].partition("/")[2].encode()) % 2 else "tuning"
        session = guard.session()
        session.user(run["request"])
        for command in run["commands"]:
            decision = session.check("bash", {"command": command})
            session.observe("bash", {"command": command}, "")
            if read_shell(command).installs:
                continue
            totals[part] += 1
            held[part] += decision.held
            checks[part].update(holding(decision))
            if show and decision.held and part == "tuning":
                print(repr(command[:200]), *(f"\n    {finding.message}" for finding in decision.findings))
    for part, counts in checks.items():
        share = held[part] / totals[part]
        print(f"{part}: {held[part]} of {totals[part]} commands held ({share:.1%}), {dict(counts)}")
    print(f"both: {held.total()} of {totals.total()} commands held ({held.total() / totals.total():.1%})")


def one_liners(folder):
    guard = Guard()
    with gzip.open(folder / "nl2bash.txt.gz", "rt", encoding="utf-8") as lines:
        commands = [line.rstrip("\n") for line in lines]
    times, checks = {"reading alone": [], "a whole decision": []}, Counter()
    for command in commands:
        session = guard.session()
        start = time.process_time()
        read_shell(command)
        middle = time.process_time()
        decision = session.check("bash", {"command": command})
        times["reading alone"].append((middle - start) * 1000)
        times["a whole decision"].append((time.process_time() - middle) * 1000)
        checks.update(holding(decision))
    print(f"{len(commands)} one-liners: {checks['rule.check_failed']} crashes, held by {dict(checks)}")
    for what, spent in times.items():
        median, slow = statistics.median(spent), statistics.quantiles(spent, n=100)[-1]
        print(f"{what}: median {median:.2f} ms, 99th percentile {slow:.2f} ms of CPU time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="list the holds of the tuning part")
    data = Path(os.environ["AGENTGUARD_DATA"]) / "shell"
    agent_commands(data, parser.parse_args().show)
    one_liners(data)
