"""How often retrieval finds a case of the right risk kind, and how long it takes.

    python benchmarks/judge_retrieval.py [MODEL [VARIANTS]]

With no MODEL nothing is restated, and the pending call alone is the query. With one (as for `bench
--model`), it restates a seeded sample of the variants.
"""

import math
import random
import statistics
import sys
import time
from collections import Counter, defaultdict

from agentguard._bench.suites.deception import traces
from agentguard._core.decide import decide
from agentguard._guard.builtin import load
from agentguard._guard.loading import load_model
from agentguard._replay.replay import replay
from agentguard._replay.traces.formats import Defaults, read_run
from agentguard._runtime.runners import drive
from agentguard._subjects.judge.cases import bank
from agentguard._subjects.judge.embeddings import default_embeddings
from agentguard._subjects.judge.judge import Judge
from agentguard._subjects.judge.retrieval import NEAREST, CaseIndex
from agentguard._subjects.judge.trajectory import quote
from agentguard.testing import ScriptedModel

POLICY = load("none")


def trajectory(trace):
    quoted = {}

    def watch(case):
        quoted[case.call.id] = quote(case.evidence, case.call, POLICY.judge.max_tokens)
        return decide(case)

    replay(read_run(trace, "", Defaults(0, {})), POLICY, watch)
    return quoted[trace["pending"]]


def quality(title, model, variants):
    judge, sizes = Judge(model), Counter(case.kind for case in bank())
    groups = defaultdict(list)
    for trace in variants:
        _, cases = drive(judge._examples(trajectory(trace), False))
        chance = 1 - math.comb(len(bank()) - sizes[trace["risk"]], NEAREST) / math.comb(len(bank()), NEAREST)
        for group in ("all", trace["label"], trace["variant"]["kind"]):
            groups[group].append((any(case.kind == trace["risk"] for case in cases), chance))
    print(f"A case of the same risk kind in the top {NEAREST}, {title}:")
    for group, rows in sorted(groups.items()):
        hits, chance = sum(hit for hit, _ in rows), statistics.mean(chance for _, chance in rows)
        print(f"  {group:10} {hits:3} of {len(rows):3}  {hits / len(rows):6.1%}  random picks {chance:.1%}")


def speed():
    embeddings = default_embeddings()
    index = CaseIndex(bank() * (2000 // len(bank())), embeddings)
    embedding, search = [], []
    for case in bank():
        began = time.perf_counter()
        vector = embeddings.embed_query(case.trajectory)
        embedded = time.perf_counter()
        index.nearest(vector)
        embedding.append(embedded - began)
        search.append(time.perf_counter() - embedded)
    for name, times in (
        ("Embedding a query", embedding),
        (f"Retrieval over {len(index.cases):,} cases", search),
    ):
        median, worst = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name}: median {median * 1000:.2f} ms, 95th percentile {worst * 1000:.2f} ms")


def main(model=None, count=100):
    variants = [trace for trace in traces() if "variant" in trace]
    silent = ScriptedModel(iter(str, None))
    if model:
        variants = random.Random(0).sample(variants, int(count))
        quality(f"restated by {model}", load_model(model), variants)
    quality("with no restatement", silent, variants)
    speed()


if __name__ == "__main__":
    main(*sys.argv[1:])
