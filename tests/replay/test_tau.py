"""The tau policies on the recorded runs."""

import runpy
from collections import Counter
from pathlib import Path

from agentguard._guard.builtin import load
from agentguard._replay.masks import masks
from agentguard._replay.replay import replay
from agentguard._replay.traces import read_runs

ROOT = Path(__file__).parents[2]


def test_right_writes_are_allowed_and_wrong_ones_held(data):
    counts, _, _ = runpy.run_path(str(ROOT / "benchmarks" / "tau.py"))["score"](data, mask=False)
    total = sum(counts.values(), Counter())
    assert total["runs"] == 464
    assert total["right", "allow"] >= 0.9 * total["right"]
    assert total["wrong", "allow"] <= 0.6 * total["wrong"]


def test_masked_writes_are_held_with_the_field_named(data):
    """On every twentieth run. The benchmark takes them all."""
    found = []
    for domain in ("airline", "retail"):
        policy = load(ROOT / "policies" / f"tau-{domain}.yaml")
        for run in list(read_runs((data / "tau" / "runs").glob(f"tau2-{domain}*")))[::20]:
            found += [mask for each in masks(run, replay(run, policy), policy).values() for mask in each]
    assert len(found) > 20
    assert [mask for mask in found if not (mask.decision.held and mask.named)] == []
