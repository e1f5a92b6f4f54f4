"""Records that each name the hash of the one before."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from agentguard._core import InputError, Json, JsonObject
from agentguard._core.data import canonical

FORMAT_VERSION = 1
"""The version of an audit record, in a file and in the store."""


class Head(NamedTuple):
    """The number and hash of a chain's newest record. Saved elsewhere, it vouches for all up to it."""

    seq: int = 0
    hash: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.seq}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> Self:
        seq, _, digest = text.strip().partition(":")
        if not (seq.isdecimal() and len(digest) == 64):
            raise InputError("a head is NUMBER:HASH, as `audit verify` prints it.")
        return cls(int(seq), digest)


def link(record: JsonObject, head: Head) -> tuple[str, Head]:
    """The record's text as the successor of `head`, and the new head."""
    body = canonical({**record, "seq": head.seq + 1, "previous": head.hash})
    return body, Head(head.seq + 1, _digest(body))


class Verification:
    """One check of a chain from end to end.

    `head` and `count` are known once `problems` has been read to its end.
    """

    def __init__(self, saved: Iterable[Head] = ()) -> None:
        self.head = Head()
        self.count = 0
        self._saved = {head for head in saved if head.seq}

    def problems(self, records: Iterable[JsonObject | None]) -> Iterator[str]:
        """A sentence for each break in the chain.

        A record has its own `hash` beside its fields, and is None if it cannot be read.
        """
        start = Head()
        pruned = {Head()}
        for record in records:
            self.count += 1
            if record is None or type(record.get("seq")) is not int:
                yield f"The record after {self.head.seq} cannot be read."
                continue
            seq, digest = record["seq"], str(record.get("hash"))
            before = Head(seq - 1, str(record.get("previous")))
            if self.count == 1:
                start = self.head = before
            body = canonical({key: value for key, value in record.items() if key != "hash"})
            if _digest(body) != digest:
                yield f"Record {seq} was edited."
            elif record.get("event") == "pruned":
                pruned.add(Head.parse(record["up_to"]))
            if before.seq != self.head.seq:
                yield f"Record {seq} follows record {self.head.seq}: records were removed or reordered."
            elif before != self.head:
                yield f"Record {seq} does not continue record {self.head.seq}: one of them was replaced."
            self.head = Head(seq, digest)
            self._saved -= {before, self.head}
        if start not in pruned:
            yield f"Records up to {start.seq} were removed, and not by retention."
        for saved in sorted(self._saved):
            if saved.seq > self.head.seq:
                yield f"The tail was cut: the chain ends at record {self.head.seq}, and had reached {saved.seq}."
            elif saved.seq < start.seq:
                yield f"The saved head, record {saved.seq}, is older than all that is kept, so it proves nothing."
            else:
                yield f"Record {saved.seq} is not the saved head: the chain was rewritten."


def _digest(body: Json) -> str:
    return hashlib.sha256(body.encode()).hexdigest()
