"""Keep parallel calls from changing the facts on which one of them was allowed.

A call whose rules read the session's state runs alone among effectful calls, so that it sees what the
earlier ones did and nothing changes between its decision and its effect. All others run side by side.
"""

import threading
from concurrent.futures import Future


class Ticket:
    def __init__(self, turns: "Turns", alone: bool, ahead: list["Future[None]"]) -> None:
        self.alone, self.ahead = alone, ahead
        self.done: Future[None] = Future()
        self._turns = turns

    def release(self) -> None:
        with self._turns.lock:
            if self not in self._turns.tickets:
                return
            del self._turns.tickets[self]
        self.done.set_result(None)


class Turns:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.tickets: dict[Ticket, None] = {}

    def take(self, *, alone: bool) -> Ticket:
        """Join the queue. The caller may go once every future in `ahead` is done."""
        with self.lock:
            ticket = Ticket(self, alone, [other.done for other in self.tickets if alone or other.alone])
            self.tickets[ticket] = None
        return ticket
