"""Keep parallel calls from changing the facts on which one of them was allowed.

A call whose rules read the conversation's state runs alone among effectful calls, so that it sees what the
earlier ones did and nothing changes between its decision and its effect. All others run side by side. Two
calls that read only facts are just decided in order: after that, their turns keep them apart if they must be.
One that waits for its turn lets the next go on, which may concern another entity.
"""

import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress


class Ticket:
    """A call's place in the queue. It may go once every future in `ahead` is done."""

    def __init__(self, queue: "CallQueue", alone: bool, takes_turn: bool) -> None:
        self.alone, self.takes_turn = alone, takes_turn
        self.ahead: list[Future[None]] = []
        self.started: Future[None] = Future()
        self.done: Future[None] = Future()
        self._queue = queue

    def start(self) -> None:
        """Note that the call is decided and its tool is called, or that it waits in line for its turn."""
        with suppress(InvalidStateError):
            self.started.set_result(None)

    def release(self) -> None:
        """Leave the queue. Doing so twice is harmless."""
        if self._queue.remove(self):
            self.start()
            self.done.set_result(None)


class CallQueue:
    """The effectful calls of one conversation that wait or run, in order of arrival."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tickets: list[Ticket] = []

    def join(self, *, alone: bool, takes_turn: bool = False) -> Ticket:
        """Take the last place. A call that runs `alone` waits for all before it, and all after it wait for it."""
        with self._lock:
            ticket = Ticket(self, alone, takes_turn)
            for other in self._tickets:
                if alone or other.alone:
                    ticket.ahead.append(other.started if takes_turn and other.takes_turn else other.done)
            self._tickets.append(ticket)
        return ticket

    def remove(self, ticket: Ticket) -> bool:
        """Take a ticket out, and say whether it was still there."""
        with self._lock:
            if queued := ticket in self._tickets:
                self._tickets.remove(ticket)
        return queued
