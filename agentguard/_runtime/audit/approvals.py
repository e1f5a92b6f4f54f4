"""Requests for a person's approval, kept in the store."""

import builtins
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from agentguard._core import InputError, Json, JsonObject
from agentguard._core.data import canonical
from agentguard._core.text import excerpt

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from agentguard._runtime.audit.store import Store


@dataclass(frozen=True, slots=True)
class Approval:
    """A held call as its reviewer sees it, with secrets masked."""

    id: str
    state: Literal["pending", "approved", "rejected", "used", "expired"]
    expires: datetime
    tool: str
    args: JsonObject
    context: JsonObject
    findings: list[JsonObject]
    evidence: JsonObject
    """The facts that the rules read, and the user's last message."""
    session: str
    by: str | None = None
    message: str = ""


class ApprovalTable:
    """The store's requests, as both workers and reviewers use them. Each change is recorded."""

    def __init__(self, store: "Store", clock: Callable[[], float]) -> None:
        from agentguard._runtime.audit.tables import approvals

        self._store, self._clock = store, clock
        self._table = approvals
        self._lifetime = store.settings.approvals_expire.total_seconds()

    def list(self, *, all: bool = False) -> builtins.list[Approval]:
        """The requests that wait for an answer, or all that are kept. Oldest first."""
        query = self._table.select().order_by(self._table.c.expires)
        if not all:
            query = query.filter_by(state="pending").where(self._table.c.expires > self._clock())
        with self._store.database.reading() as connection:
            return [self._approval(row) for row in connection.execute(query)]

    def show(self, id: str) -> Approval:
        with self._store.database.reading() as connection:
            return self._approval(self._row(connection, id))

    def answer(self, id: str, state: str, by: str, message: str) -> Approval:
        """Record a reviewer's answer. Raises `InputError` if the request can no longer take it."""
        with self._store.database.writing() as connection:
            row = self._row(connection, id)
            was = self._approval(row).state
            withdraws = was == "approved" and state == "rejected"
            if was != "pending" and not withdraws:
                raise InputError(f"the request {id} is {was}, so it cannot be {state}.")
            body = canonical(json.loads(row.body) | {"by": by, "message": message})
            self._change(connection, row, state, by=by, body=body, expires=self._clock() + self._lifetime)
            return self._approval(self._row(connection, id))

    def take(self, fingerprint: str, questions: set[str]) -> Approval | None:
        """A rejection of this call, or else an approval of all these questions, which is thereby used."""
        with self._store.database.writing() as connection:
            rows = self._open(connection, fingerprint)
            if rejected := next((row for row in rows if row.state == "rejected"), None):
                return self._approval(rejected)
            for row in rows:
                if row.state == "approved" and _covers(row, questions):
                    self._change(connection, row, "used")
                    return self._approval(row)
        return None

    def is_answered(self, fingerprint: str, questions: set[str]) -> bool:
        """Whether `take` would find an answer."""
        with self._store.database.reading() as connection:
            rows = self._open(connection, fingerprint)
        return any(
            row.state == "rejected" or (row.state == "approved" and _covers(row, questions)) for row in rows
        )

    def put_back(self, id: str) -> None:
        """Make a used approval usable again, since the call did not run after all."""
        with self._store.database.writing() as connection:
            self._change(connection, self._row(connection, id), "approved")

    def file(self, fingerprint: str, questions: set[str], shown: JsonObject) -> str:
        """The id of the request for this call, which is made unless one is open."""
        with self._store.database.writing() as connection:
            for row in self._open(connection, fingerprint):
                if _covers(row, questions):
                    return str(row.id)
            id = secrets.token_hex(6)
            body = canonical({**shown, "questions": sorted(questions)})
            values = {"id": id, "fingerprint": fingerprint, "expires": self._clock() + self._lifetime}
            connection.execute(self._table.insert().values(**values, state="pending", body=body))
            self._change(connection, self._row(connection, id), "pending")
            return id

    def _open(self, connection: "Connection", fingerprint: str) -> builtins.list[Any]:
        """The requests for this call that are neither used nor expired."""
        column = self._table.c
        query = self._table.select().filter_by(fingerprint=fingerprint)
        return [*connection.execute(query.where(column.state != "used", column.expires > self._clock()))]

    def _row(self, connection: "Connection", id: str) -> Any:
        row = connection.execute(self._table.select().filter_by(id=excerpt(id))).first()
        if row is None:
            raise InputError(f"no request has the id {excerpt(id)}.")
        return row

    def _change(
        self, connection: "Connection", row: Any, state: str, by: str | None = None, **values: Json
    ) -> None:
        """Give a request a new state, and add that to the audit records."""
        connection.execute(self._table.update().filter_by(id=row.id).values(state=state, **values))
        body = json.loads(row.body)
        about = {
            "approval": row.id,
            "state": state,
            "by": by,
            "tool": body["tool"],
            "session": body["session"],
        }
        self._store.add(connection, [{"event": "approval", "time": self._clock(), **about}])

    def _approval(self, row: Any) -> Approval:
        shown = {key: value for key, value in json.loads(row.body).items() if key != "questions"}
        lapsed = row.state in ("pending", "approved") and row.expires <= self._clock()
        expires = datetime.fromtimestamp(min(row.expires, 2.5e11), UTC)
        return Approval(row.id, "expired" if lapsed else row.state, expires, **shown)


def _covers(row: Any, questions: set[str]) -> bool:
    """Whether a request put all of these questions to its reviewer."""
    return questions.issubset(json.loads(row.body)["questions"])


class Approvals:
    """The requests of one store, for a reviewer. Get it from `Guard.approvals`."""

    def __init__(self, table: ApprovalTable) -> None:
        self._table = table

    def list(self, *, all: bool = False) -> builtins.list[Approval]:
        """The requests that wait for an answer, or all that are kept. Oldest first."""
        return self._table.list(all=all)

    def show(self, id: str) -> Approval:
        """One request. Raises `InputError` if none has this id."""
        return self._table.show(id)

    def approve(self, id: str, *, by: str) -> Approval:
        """Let this exact call run once, when it is next made, if nothing else holds it then."""
        return self._table.answer(id, "approved", by, "")

    def reject(self, id: str, *, by: str, message: str = "") -> Approval:
        """Refuse a request, or withdraw an approval that has not been used. The model is told `message`."""
        return self._table.answer(id, "rejected", by, message)
