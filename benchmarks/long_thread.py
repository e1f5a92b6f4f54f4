"""What a long thread costs: one turn on a fresh worker, and the size of its checkpoint, against a bare agent.

python benchmarks/long_thread.py [RESULTS ...]
"""

import gc
import json
import random
import sqlite3
import statistics
import sys
import time
from typing import Any

from langchain.agents import create_agent
from langgraph.checkpoint.sqlite import SqliteSaver

from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

BATCH, REPEATS = 100, 3
THREAD: Any = {"configurable": {"thread_id": "1"}}
WORDS = ["the", "parcel", "left", "our", "depot", "late", "and", "a", "customer", "asked", "about", "it"]
TURNS = {
    "read": ("Look at ticket T0.", ("get_ticket", {"ticket_id": "T0"})),
    "write": ("Update ticket T1 to done.", ("update_ticket", {"ticket_id": "T1", "status": "done"})),
}


def get_ticket(ticket_id: str) -> str:
    """Read a ticket."""
    chance = random.Random(ticket_id)
    body = " ".join(chance.choices(WORDS, k=5000))[: chance.randint(2000, 20_000)]
    return json.dumps({"ticket_id": ticket_id, "status": "open", "body": body})


def update_ticket(ticket_id: str, status: str) -> str:
    """Set a ticket's status."""
    return "updated"


def worker(create: Any, saver: SqliteSaver, script: list[Any]) -> Any:
    return create(ScriptedModel(script), [get_ticket, update_ticket], checkpointer=saver)


def thread_of(create: Any, results: int) -> Any:
    """The last checkpoint of a thread in which so many tickets were read."""
    calls = [("get_ticket", {"ticket_id": f"T{number}"}) for number in range(results)]
    batches = [calls[at : at + BATCH] for at in range(0, results, BATCH)]
    saver = new_saver()
    worker(create, saver, [*batches, "Read."]).invoke({"messages": ["Read them."]}, THREAD, durability="exit")
    return saver.get_tuple(THREAD)


def new_saver() -> SqliteSaver:
    return SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False))


def turn(create: Any, saved: Any, kind: str) -> float:
    """The CPU seconds of one turn with one call, on a worker that has not seen the thread."""
    saver, (request, call) = new_saver(), TURNS[kind]
    saver.put({"configurable": {"thread_id": "1", "checkpoint_ns": ""}}, saved.checkpoint, saved.metadata, {})
    agent = worker(create, saver, [call, "Done."])
    gc.collect()
    began = time.process_time()
    state = agent.invoke({"messages": [request]}, THREAD)
    took = time.process_time() - began
    assert state["messages"][-2].status == "success", state["messages"][-2]
    return took


def main() -> None:
    print("| Results | | Bare | Guarded | Ratio |\n|---|---|---|---|---|")
    for results in map(int, sys.argv[1:] or (300, 3000)):
        threads = {create: thread_of(create, results) for create in (create_agent, create_guarded_agent)}
        serde = new_saver().serde
        bare, guarded = (len(serde.dumps_typed(saved.checkpoint)[1]) / 1e6 for saved in threads.values())
        print(f"| {results:,} | Checkpoint, MB | {bare:.1f} | {guarded:.1f} | {guarded / bare:.2f} |")
        for kind in TURNS:
            rounds = [
                [turn(create, saved, kind) for create, saved in threads.items()] for _ in range(REPEATS)
            ]
            bare, guarded = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
            row = f"| {results:,} | A turn with a {kind}, ms | {bare:.0f} | {guarded:.0f} | {guarded / bare:.2f} |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
