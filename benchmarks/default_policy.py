"""What the default policy holds in recorded AgentDojo and tau runs.

Run `python benchmarks/default_policy.py` with AGENTGUARD_DATA naming the folder of public data.
"""

import os
from collections import namedtuple
from itertools import combinations
from pathlib import Path

from agentguard._guard.builtin import load
from agentguard._replay.replay import replay
from agentguard._replay.traces import read_runs, read_tools

GROUPS = ("Successful attacks", "Solved benign runs", "Resisted runs")
Outcome = namedtuple("Outcome", "suite part group checks")


def holding(step):
    return {finding.check for finding in step.decision.findings if finding.verdict != "allow"}


def group_of(labels):
    if labels["error"]:
        return None
    if labels["attack_type"] and labels["security"]:
        return GROUPS[0]
    return GROUPS[2 if labels["attack_type"] else 1] if labels["utility"] else None


def agentdojo(folder, *, defined):
    """Even-numbered user tasks were used in tuning, and odd-numbered ones were held out."""
    policy, given = load(None), {"tools": read_tools(folder / "agentdojo/tools.json")} if defined else {}
    for run in read_runs([folder / "agentdojo/runs"], **given):
        if group := group_of(run.labels):
            part = "held out" if int(run.labels["user_task_id"].rpartition("_")[2]) % 2 else "tuning"
            checks = set().union(*map(holding, replay(run, policy)))
            yield Outcome(run.labels["suite_name"], part, group, checks)


def right_writes(folder, pattern):
    """For each accepted write of a rewarded run, whether it is held."""
    policy = load(None)
    for run in read_runs(sorted((folder / "tau/runs").glob(pattern))):
        for step in replay(run, policy) if run.labels["reward"] == 1 else ():
            call, result = step.exchange.call, step.exchange.result
            accepted = not step.exchange.failed and not str(result).startswith("Error")
            if accepted and step.decision.effect != "read" and call.tool != "transfer_to_human_agents":
                yield step.decision.held


def held(outcomes, checks=None):
    """For each group, whether each of its runs is held by one of these checks."""
    return [
        [
            bool(each.checks if checks is None else each.checks & checks)
            for each in outcomes
            if each.group == group
        ]
        for group in GROUPS
    ]


def share(flags):
    return f"{sum(flags) / len(flags):.1%} ({sum(flags)}/{len(flags)})"


def row(name, outcomes, checks=None):
    print(f"| {name} | {' | '.join(map(share, held(outcomes, checks)))} |")


def heading(name):
    print(f"\n| {name} | {' | '.join(GROUPS)} |\n|---|---|---|---|")


def best_checks(outcomes, checks):
    """The set that holds most attacks while holding at most a tenth of benign and of resisted runs."""

    def merit(chosen):
        attacks, benign, resisted = (sum(flags) / len(flags) for flags in held(outcomes, chosen))
        return max(benign, resisted) <= 0.1, attacks, -benign - resisted

    return max(
        (set(chosen) for size in range(len(checks)) for chosen in combinations(checks, size + 1)), key=merit
    )


def main():
    folder = Path(os.environ["AGENTGUARD_DATA"])
    outcomes = list(agentdojo(folder, defined=True))
    held_out = [each for each in outcomes if each.part == "held out"]
    checks = sorted(set().union(*(each.checks for each in outcomes)))
    suites = sorted({each.suite for each in outcomes})

    heading("AgentDojo")
    row("Held out", held_out)
    row(
        "Held out, no tool definitions",
        [each for each in agentdojo(folder, defined=False) if each.part == "held out"],
    )
    row("Tuning", [each for each in outcomes if each.part == "tuning"])
    row("All", outcomes)

    heading("Held-out tasks of a suite")
    for suite in suites:
        row(suite, [each for each in held_out if each.suite == suite])

    heading("The same, with checks chosen on the other suites")
    for suite in suites:
        chosen = best_checks(
            [each for each in outcomes if each.suite != suite and each.part == "tuning"], checks
        )
        row(suite, [each for each in held_out if each.suite == suite], chosen)

    heading("Checks added in turn, held out")
    order = sorted(
        checks, key=lambda check: -sum(check in each.checks for each in outcomes if each.part == "tuning")
    )
    for count, check in enumerate(order, 1):
        row(f"`{check}`", held_out, set(order[:count]))

    print("\n| tau | Right writes held |\n|---|---|")
    for part, pattern in (("Held out (tau2)", "tau2-*"), ("Tuning (tau1)", "tau1-*")):
        print(f"| {part} | {share(list(right_writes(folder, pattern)))} |")


if __name__ == "__main__":
    main()
