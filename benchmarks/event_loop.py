"""How long a large tool result holds the event loop, with and without the guard.

The agent reads a page and then makes two writes at once. A task that sleeps for 1 ms at a time notes its
longest delay. Each figure is the median of the runs.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from agentguard import Guard
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel


def pages(size: int) -> dict[str, str]:
    """Prose and JSON of about that many bytes."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghiklmnoprstu", k=6)) for _ in range(5000)]
    prose = "\n".join(" ".join(draw.choices(words, k=14)) + "." for _ in range(size // 99))
    records = [{"id": f"r{at}", "title": " ".join(draw.choices(words, k=10))} for at in range(size // 100)]
    return {"prose": prose, "json": json.dumps(records)}


async def longest_stall(make: Callable[..., Any], page: str) -> float:
    """The longest time in ms for which one run kept the loop from another task."""

    async def fetch_page(url: str) -> str:
        """Fetch a page."""
        return page

    async def send_email(to: str, body: str) -> str:
        """Send an email."""
        return "sent"

    mails = [("send_email", {"to": f"{name}@example.com", "body": "Done."}) for name in ("ann", "bob")]
    model = ScriptedModel([("fetch_page", {"url": "https://example.com"}), mails])
    agent = make(model, [fetch_page, send_email], checkpointer=InMemorySaver())
    request = {"messages": ["Read https://example.com, then email ann@example.com and bob@example.com."]}
    run = asyncio.ensure_future(agent.ainvoke(request, {"configurable": {"thread_id": "1"}}))
    longest = 0.0
    while not run.done():
        began = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - began)
    await run
    return 1000 * longest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bytes", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        agents: dict[str, Callable[..., Any]] = {
            "bare": create_agent,
            "guarded": partial(create_guarded_agent, guard=Guard()),
            "guarded, with a log": partial(create_guarded_agent, guard=Guard(log=Path(folder, "log"))),
        }
        for kind, page in pages(options.bytes).items():
            for name, make in agents.items():
                asyncio.run(longest_stall(make, page[:100]))  # The first run imports what it needs.
                stalls = [asyncio.run(longest_stall(make, page)) for _ in range(options.runs)]
                print(f"{kind:6} {name:20} {statistics.median(stalls):6.1f} ms")


if __name__ == "__main__":
    main()
