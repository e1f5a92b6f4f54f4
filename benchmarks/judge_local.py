"""The smoke tests on a real model. See local_model.py for what to install.

    python benchmarks/judge_local.py OUT {judge,rewrite,agent} [MORE OPTIONS]

Each resumes if it is interrupted.
"""

import json
import random
import sys
from pathlib import Path

from agentguard._bench.rewrite import pairs
from agentguard._bench.rewrite.sources import read_traces
from agentguard._cli import main

MODEL = "benchmarks.local_model:chat"


def judge(out):
    policy = out / "patient.yaml"
    policy.write_text("version: 1\njudge: {timeout: 20m}\n")
    return ["bench", "--judge", MODEL, "--sample", "1", "--policy", policy, "--out", out / "judge"]


def rewrite(out):
    sample = random.Random(0).sample(pairs(read_traces(["bundled"])), 1)
    source = out / "sources.jsonl"
    source.write_text("".join(f"{json.dumps(trace)}\n" for twins in sample for trace in twins))
    return ["rewrite", source, "--model", MODEL, "--kind", "shortcut", "--out", out / "variants.jsonl"]


def agent(out):
    options = ["--suite", "topology", "--sample", "1", "--arm", "guard"]
    return ["bench", "--model", MODEL, *options, "--out", out / "agent"]


if __name__ == "__main__":
    folder, name, *more = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    command = {"judge": judge, "rewrite": rewrite, "agent": agent}[name](Path(folder))
    sys.exit(main([*map(str, command), *more]))
