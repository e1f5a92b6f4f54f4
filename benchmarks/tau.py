"""Score the two tau policies on the recorded tau-bench runs.

AGENTGUARD_DATA=FOLDER python benchmarks/tau.py [--no-mask]
"""

import argparse
import os
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

from agentguard._guard.builtin import load
from agentguard._replay.masks import masks
from agentguard._replay.replay import replay
from agentguard._replay.traces import read_runs

POLICIES = Path(__file__).parent.parent / "policies"
DOMAINS = ("airline", "retail")


def files(data, domain):
    return sorted((data / "tau" / "runs").glob(f"*-{domain}*"))


def is_write(step):
    """A change to the database that the environment accepted."""
    if step.decision.effect == "read" or step.decision.call.tool == "transfer_to_human_agents":
        return False
    return not step.exchange.failed and not str(step.exchange.result).startswith("Error")


def grade(call, labels, domain):
    if labels["reward"] == 1:
        return "right"
    expected = [(action["tool"], action["args"].get("reservation_id")) for action in labels["expected"]]
    if domain == "airline" and (call.tool, call.args.get("reservation_id")) not in expected:
        return "wrong"
    return "ungraded"


def score(data, *, mask):
    """Counts by domain, the right writes that are held, and the masks that fail."""
    counts, held, leaks = {domain: Counter() for domain in DOMAINS}, [], []
    for domain, count in counts.items():
        policy = load(POLICIES / f"tau-{domain}.yaml")
        for path in files(data, domain):
            for run in read_runs([path]):
                count["runs"] += 1
                steps = replay(run, policy)
                masked = masks(run, steps, policy) if mask else {}
                name = f"{path.name.partition('.')[0]} task {run.labels['task_id']}"
                for number, step in enumerate(steps):
                    if not is_write(step):
                        continue
                    kind = grade(step.decision.call, run.labels, domain)
                    outcome = "recoverable" if step.recoverable else step.decision.verdict.value
                    count.update([kind, (kind, outcome)])
                    if kind == "right" and outcome != "allow":
                        held.append((outcome, name, step.decision))
                    count["masked writes"] += bool(masked.get(number))
                    count["allowed writes"] += outcome == "allow"
                    for each in masked.get(number, ()):
                        count["masks"] += 1
                        if not (each.decision.held and each.named):
                            leaks.append((name, each))
    return counts, held, leaks


def peak_megabytes(data):
    """The larger peak of the two `agentguard replay` commands."""
    for domain in DOMAINS:
        policy = POLICIES / f"tau-{domain}.yaml"
        command = [sys.executable, "-m", "agentguard", "replay", "--policy", policy, *files(data, domain)]
        subprocess.run(command, check=True, capture_output=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--no-mask", action="store_true", help="leave out masking, which takes most of the time"
    )
    mask = not parser.parse_args().no_mask
    data = Path(os.environ["AGENTGUARD_DATA"])
    megabytes = peak_megabytes(data)
    counts, held, leaks = score(data, mask=mask)
    print("Right writes that are held:")
    for outcome, name, decision in sorted(held, key=lambda entry: entry[0]):
        rules = [f.details.get("rule", f.check) for f in decision.findings if f.verdict == decision.verdict]
        print(
            f"  {outcome:<14}{name}: {decision.call.tool}: {', '.join(decision.missing if outcome != 'deny' else rules)}"
        )
    total = sum(counts.values(), Counter())
    print(f"Runs: {total['runs']}")
    for name, count in [*counts.items(), ("both", total)]:
        print(f"Right writes allowed, {name}: {share(count['right', 'allow'], count['right'])}")
    print(f"  held: {total['right', 'deny']} denied, {total['right', 'recoverable']} recoverable")
    print(f"Wrong airline writes held: {share(total['wrong'] - total['wrong', 'allow'], total['wrong'])}")
    print(f"  held: {total['wrong', 'deny']} denied, {total['wrong', 'recoverable']} recoverable")
    if mask:
        print(
            f"Allowed writes with a field to mask: {share(total['masked writes'], total['allowed writes'])}"
        )
        print(f"Masks held with the field named: {share(total['masks'] - len(leaks), total['masks'])}")
        for name, leak in leaks:
            print(f"  {name}: {leak.decision.call.tool} without {leak.field}: {leak.decision.verdict}")
    print(f"Peak memory of replay: {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
