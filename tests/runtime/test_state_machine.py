"""No balance is overspent and every safe refund finishes, whatever befalls the workers that pay them.

A seed deals the moves of `Machine` to LangGraph agents that share a checkpointer and a store, and nothing else.
Events force each interleaving. A failure prints the moves that led to it.
"""

import asyncio
import itertools
import json
import math
import multiprocessing
import os
import random
import runpy
import signal
import sqlite3
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import pytest
import sqlalchemy as sa
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from agentguard import Guard
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

POLICY = """
version: 1
extends: none
tools:
  get_order: {effect: read}
  refund:
    effect: write
    facts:
      order: {from: get_order, with: {order_id: args.order_id}}
    require:
      - {that: args.amount <= order.refundable}
      - {that: args.reason != "goodwill", else: ask}
"""
BALANCE = 100
PATIENCE = 60
"""The seconds after which a wait counts as a hang."""
APPROVE = {"decisions": [{"type": "approve"}]}
PRELOADED = [
    "agentguard.integrations.langchain",
    "alembic.command",
    "langchain.agents",
    "langgraph.checkpoint.sqlite",
    "pytest",
    "sqlalchemy.dialects.postgresql",
]
"""The slow imports, which the processes that are killed get from their fork server."""


class World:
    """The payments, in a file that outlives a worker. It pays whatever it is asked to."""

    def __init__(self, folder):
        self.folder = folder
        self.hooks = {}
        """What happens, once, at a moment ("decided", "before" or "after") of a ticket's refund."""
        self._sql("CREATE TABLE IF NOT EXISTS payments (order_id, amount, ticket)")

    def _sql(self, statement, *values):
        with closing(connect(self.folder / "world.db")) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def reach(self, moment, ticket):
        self.hooks.pop((moment, ticket), lambda: None)()

    def balance(self, order_id):
        return BALANCE - int(
            self._sql("SELECT total(amount) FROM payments WHERE order_id = ?", order_id)[0][0]
        )

    def times_paid(self, ticket):
        return self._sql("SELECT count(*) FROM payments WHERE ticket = ?", ticket)[0][0]

    def overspent(self):
        return self._sql(
            "SELECT order_id, sum(amount) FROM payments GROUP BY 1 HAVING sum(amount) > ?", BALANCE
        )

    def tools(self):
        def get_order(order_id: str) -> dict:
            """Look up an order."""
            return {"order_id": order_id, "refundable": self.balance(order_id)}

        def refund(order_id: str, amount: int, reason: str, ticket: str) -> str:
            """Refund an order."""
            self.reach("before", ticket)
            self._sql("INSERT INTO payments VALUES (?, ?, ?)", order_id, amount, ticket)
            self.reach("after", ticket)
            return "paid"

        return [get_order, refund]

    def reply(self, messages):
        """The model's step. The user's last message lists the batches of calls to make."""
        turn = last_turn(messages)
        batches = json.loads(turn[0].text)[sum(message.type == "ai" for message in turn) :]
        if not batches:
            return "Done."
        self.reach("decided", batches[0][0][1].get("ticket"))
        return [tuple(call) for call in batches[0]]


def connect(path):
    connection = sqlite3.connect(path, timeout=PATIENCE, check_same_thread=False)
    connection.execute("PRAGMA synchronous = OFF")
    return connection


def last_turn(messages):
    return messages[max(at for at, message in enumerate(messages) if message.type == "human") :]


class Saver(SqliteSaver):
    """One worker's connection to the checkpoints, for both `invoke` and `ainvoke`."""

    barrier = None
    """If it is set, the next run waits at it once it has loaded its checkpoint."""

    def get_tuple(self, config):
        saved = super().get_tuple(config)
        barrier, self.barrier = self.barrier, None
        if barrier:
            barrier.wait(PATIENCE)
        return saved

    async def aget_tuple(self, *args):
        return await asyncio.to_thread(self.get_tuple, *args)

    async def aput(self, *args):
        return await asyncio.to_thread(self.put, *args)

    async def aput_writes(self, *args, **options):
        return await asyncio.to_thread(self.put_writes, *args, **options)


def new_worker(world):
    saver = Saver(connect(world.folder / "threads.db"))
    saver.setup()
    model, guard = ScriptedModel(itertools.repeat(world.reply)), Guard(world.folder / "policy.yaml")
    return create_guarded_agent(model, world.tools(), guard=guard, checkpointer=saver)


def die_in_refund(folder, given, thread, moment, ticket):
    """Be a worker whose process is killed at that moment of the ticket's refund."""
    world = World(folder)
    world.hooks[moment, ticket] = lambda: os.kill(os.getpid(), signal.SIGKILL)
    new_worker(world).invoke(given, thread, durability="sync")


def time_out():
    raise TimeoutError


class Machine:
    """Makes the moves, and checks the world against what the agents were told."""

    def __init__(self, seed, folder, url, loop, pool):
        self.random, self.url, self.loop, self.pool = random.Random(seed), url, loop, pool
        self.world = World(folder)
        self.workers = [new_worker(self.world) for _ in range(3)]
        self.numbers = itertools.count(1)
        self.orders = []
        self.idle = []
        """The threads whose last turn has ended."""
        self.broken = []
        """The threads whose run was cut short. Some later move resumes each."""
        self.approvals = defaultdict(set)
        """For each ticket, the interrupts that a reviewer has approved."""
        self.killed = set()
        """The tickets whose worker died in the tool."""

    def play(self, moves):
        for move in self.random.sample(moves, len(moves)):
            print(move)
            getattr(self, move)()
            self.check()
        while self.broken:
            self.resume()
            self.check()

    def check(self):
        assert self.world.overspent() == []
        for ticket, approvals in self.approvals.items():
            assert self.world.times_paid(ticket) <= len(approvals), f"{ticket} reused an approval"

    # The moves.

    def parallel_calls(self):
        first, other = self.refund(), self.refund()
        calls = [first, other, self.refund(first["order_id"]), self.refund(other["order_id"])]
        self.finish(*self.request(*self.random.sample(calls, len(calls))))

    def overtake(self):
        """Another conversation pays between the agent's own reading of the order and its refund."""
        refund = self.refund()
        rival, read, go = self.refund(refund["order_id"]), threading.Event(), threading.Event()
        given, thread = self.request(refund, reads=True)
        self.world.hooks["decided", refund["ticket"]] = lambda: (read.set(), go.wait(PATIENCE))
        slow = self.start(given, thread)
        try:
            assert read.wait(PATIENCE)
            self.finish(*self.request(rival))
        finally:
            go.set()
        self.settle(thread, slow.result(PATIENCE))

    def race(self):
        """Another conversation asks while a refund is allowed and not yet paid."""
        refund, given, thread = self.safe_refund()
        with self.contested(refund) as wait_for_tool:
            slow = self.start(given, thread)
            wait_for_tool()
        self.settle(thread, slow.result(PATIENCE))

    def cancel(self):
        """As `race`, but the first run is cancelled, and its synchronous tool goes on to pay."""
        refund, given, thread = self.safe_refund()
        worker = self.random.choice(self.workers)

        async def run_and_cancel(wait_for_tool):
            task = asyncio.create_task(worker.ainvoke(given, thread))
            await asyncio.to_thread(wait_for_tool)
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()

        with self.contested(refund) as wait_for_tool:
            asyncio.run_coroutine_threadsafe(run_and_cancel(wait_for_tool), self.loop).result(PATIENCE)
        self.broken.append(thread)

    def timeout(self):
        """The tool pays, and then raises."""
        refund, given, thread = self.safe_refund()
        self.world.hooks["after", refund["ticket"]] = time_out
        assert isinstance(self.start(given, thread).exception(PATIENCE), TimeoutError)
        self.broken.append(thread)

    def kill_before_paying(self):
        self.kill("before")

    def kill_after_paying(self):
        self.kill("after")

    def resume(self):
        if self.broken:
            self.finish(None, self.take(self.broken))

    def double_resume(self):
        """Two workers go on at once with a run that timed out."""
        self.timeout()
        self.finish_twice(None, self.broken.pop())

    def double_approval(self):
        """Two workers are given one approval at once, of an amount that the balance would cover twice."""
        _, given, thread = self.approved_refund()
        self.finish_twice(given, thread)

    def late_approval(self):
        """Another conversation spends the balance while the reviewer thinks."""
        refund, given, thread = self.approved_refund()
        self.finish(*self.request(self.refund(refund["order_id"], shares=[100])))
        self.finish(given, thread)

    def fork(self):
        """A thread goes on again from just before a refund that it has paid."""
        _, given, thread = self.safe_refund()
        self.finish(given, thread)
        history = self.workers[0].get_state_history(thread)
        before = next(state for state in history if "tools" in state.next)
        self.idle.remove(thread)
        self.settle(thread, self.start(None, before.config).result(PATIENCE))

    def restart(self):
        self.workers[self.random.randrange(len(self.workers))] = new_worker(self.world)

    # What the moves are made of.

    def take(self, threads):
        return threads.pop(self.random.randrange(len(threads)))

    def new_order(self):
        self.orders.append(f"order-{next(self.numbers)}")
        return self.orders[-1]

    def refund(self, order_id=None, reason="damaged", shares=(100, 60, 60, 30)):
        """The arguments of a refund of one of these percentages of what is left on the order."""
        if not order_id:
            unspent = [order for order in self.orders if self.world.balance(order) > 0]
            order_id = self.random.choice(unspent) if len(unspent) > 1 else self.new_order()
        balance = self.world.balance(order_id)
        amount = math.ceil(balance * self.random.choice(shares) / 100)
        return {"order_id": order_id, "amount": amount, "reason": reason, "ticket": f"t-{next(self.numbers)}"}

    def request(self, *refunds, reads=False):
        """The input that asks for these refunds in one batch, and a new or idle thread to give it to."""
        batches = [[("refund", refund) for refund in refunds]]
        if reads or self.random.random() < 0.3:
            batches.insert(0, [("get_order", {"order_id": refunds[0]["order_id"]})])
        if len(self.idle) > 2:
            thread = self.take(self.idle)
        else:
            thread = {"configurable": {"thread_id": f"thread-{next(self.numbers)}"}}
        print("   ", thread["configurable"]["thread_id"], batches)
        return {"messages": [json.dumps(batches)]}, thread

    def safe_refund(self):
        """A refund, and the input and thread that will run its tool. A second attempt would be a fault.

        Most cannot be paid twice from a balance that the agent has read, and that stays in the checkpoint.
        The others could be, but have just been approved.
        """
        if self.random.random() < 0.3:
            return self.approved_refund()
        refund = self.refund(shares=[100, 60])
        return refund, *self.request(refund, reads=True)

    def approved_refund(self):
        """A small refund that waits for a reviewer, the input that approves it, and its thread."""
        refund = self.refund(self.new_order(), reason="goodwill", shares=[30])
        given, thread = self.request(refund)
        return refund, self.approve(self.start(given, thread).result(PATIENCE)), thread

    def approve(self, state):
        [pause] = state["__interrupt__"]
        self.approvals[pause.value["action_requests"][0]["args"]["ticket"]].add(pause.id)
        return Command(resume=APPROVE)

    def start(self, given, thread, worker=None):
        """Begin a run on some worker, with `invoke` or `ainvoke`, and return its future."""
        worker = worker or self.random.choice(self.workers)
        if self.random.random() < 0.5:
            return self.pool.submit(worker.invoke, given, thread)
        return asyncio.run_coroutine_threadsafe(worker.ainvoke(given, thread), self.loop)

    def finish(self, given, thread):
        self.settle(thread, self.start(given, thread).result(PATIENCE))

    def finish_twice(self, given, thread):
        workers, both_loaded = self.random.sample(self.workers, 2), threading.Barrier(2)
        for worker in workers:
            worker.checkpointer.barrier = both_loaded
        runs = [self.start(given, thread, worker) for worker in workers]
        for state in [run.result(PATIENCE) for run in runs]:
            self.check_replies(state)
        self.idle.append(thread)

    def settle(self, thread, state):
        """Approve what a run asks for, and check how it ends."""
        if "__interrupt__" in state:
            state = self.start(self.approve(state), thread).result(PATIENCE)
        self.idle.append(thread)
        self.check_replies(state)

    def check_replies(self, state):
        """Each refund of the last turn was paid, or is more than is left. Balances only fall."""
        self.check()
        turn = last_turn(state["messages"])
        assert turn[-1].text == "Done."
        replies = {message.tool_call_id: message.text for message in turn if message.type == "tool"}
        batches = [message.tool_calls for message in turn if message.type == "ai" and message.tool_calls]
        for call in batches[-1]:
            refund, reply = call["args"], replies[call["id"]]
            if reply == "paid":
                assert self.world.times_paid(refund["ticket"])
            elif "rule.shared_limit" in reply:  # An attempt has used the approval. A new one gets it paid.
                assert self.approvals[refund["ticket"]]
                if not self.world.times_paid(refund["ticket"]):
                    assert refund["ticket"] in self.killed, "no attempt was made under the approval"
                    self.finish(*self.request(refund | {"ticket": f"t-{next(self.numbers)}"}))
            else:
                assert "rule.violated" in reply
                assert refund["amount"] > self.world.balance(refund["order_id"]), "a safe refund was held"

    @contextmanager
    def contested(self, refund):
        """Stop the refund's tool before it pays, and give the function that waits for that.

        On leaving, a rival asks for the order's whole balance and then for a refund of a new order. That one
        must not wait. Once it is paid the rival has had its chance, and the stopped tool goes on.
        """
        stopped, go, paid, passed = (threading.Event() for _ in range(4))
        rival = self.refund(refund["order_id"], shares=[100])
        unrelated = self.refund(self.new_order())
        self.world.hooks["before", refund["ticket"]] = lambda: (stopped.set(), go.wait(PATIENCE))
        self.world.hooks["after", refund["ticket"]] = paid.set
        self.world.hooks["after", unrelated["ticket"]] = passed.set
        try:
            yield partial(stopped.wait, PATIENCE)
            assert stopped.is_set()
            given, thread = self.request(rival, unrelated)
            run = self.start(given, thread)
            assert passed.wait(PATIENCE), "an unrelated refund waited"
        finally:
            go.set()
        assert paid.wait(PATIENCE)
        self.settle(thread, run.result(PATIENCE))

    def kill(self, moment):
        """Run a refund in a process that dies in its tool, and let the time of its turn run out."""
        refund, given, thread = self.safe_refund()
        job = self.world.folder, given, thread, moment, refund["ticket"]
        processes = multiprocessing.get_context("forkserver")
        processes.set_forkserver_preload(PRELOADED)
        process = processes.Process(
            target=runpy.run_path, args=(__file__, {"JOB": job}, "doomed"), daemon=True
        )
        process.start()
        process.join(PATIENCE)
        assert process.exitcode == -signal.SIGKILL
        with sa.create_engine(self.url, poolclass=sa.NullPool).begin() as connection:
            if sa.inspect(connection).has_table("agentguard_turns"):
                connection.exec_driver_sql("UPDATE agentguard_turns SET expires = 0")
        self.killed.add(refund["ticket"])
        self.broken.append(thread)


MOVES = [
    "parallel_calls",
    "overtake",
    "race",
    "cancel",
    "timeout",
    "kill_before_paying",
    "kill_after_paying",
    "resume",
    "double_resume",
    "double_approval",
    "late_approval",
    "fork",
    "restart",
]


@pytest.fixture
def loop():
    """An event loop that runs in a thread of its own, as a server's does."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(16))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)
    thread.join(PATIENCE)
    loop.close()


@pytest.mark.parametrize("seed", range(2))
def test_no_balance_is_overspent_and_every_safe_refund_finishes(seed, url, write, tmp_path, loop):
    write(f"{POLICY}store: {{url: '{url}'}}")
    with ThreadPoolExecutor(4) as pool:
        Machine(seed, tmp_path, url, loop, pool).play(MOVES)


if __name__ == "doomed":
    die_in_refund(*globals()["JOB"])
