"""What one call takes from the store that all workers share: an approval, and its part of each limit."""

import hashlib
import secrets
from typing import TYPE_CHECKING

from agentguard._checks import Case
from agentguard._checks.limits import exceeded
from agentguard._guard.host import Answer
from agentguard._guard.journal import Journal
from agentguard._guard.messages import questions
from agentguard._model import Decision, Finding, Json, JsonObject
from agentguard._model.data import canonical, to_data
from agentguard._policy.cel import Fault, Unknown, concrete
from agentguard._policy.deployment import Limit

if TYPE_CHECKING:
    from agentguard._audit.store import Share, Store

_ANSWER_KEPT = 30 * 86400


class Claims:
    def __init__(self, journal: Journal, store: "Store") -> None:
        self._journal, self._store = journal, store
        self._id = secrets.token_hex(16)
        self._approval: str | None = None
        self._counted = False

    def answer(self, case: Case, decision: Decision) -> Answer | None:
        """A reviewer's stored answer on this call. An approval is used up by this."""
        approval = self._journal.guard.approvals._take(self._fingerprint(case), _questions(decision))
        if approval is None:
            return None
        self._approval = approval.id if approval.state == "approved" else None
        return Answer(approval.state == "approved", approval.message)

    def request(self, case: Case, decision: Decision) -> str:
        journal = self._journal
        with journal.lock:
            evidence = {name: _fact(case, name) for name in case.settings.facts if name in case.scope}
            shown = {
                "args": case.call.args,
                "context": case.context,
                "evidence": to_data(evidence | {"user.last_message": journal.evidence.last_user_message}),
                "findings": to_data([finding.to_json() for finding in decision.findings]),
            }
        shown = journal.masked(shown) | {"tool": case.call.tool, "session": journal.id}
        return journal.guard.approvals._file(self._fingerprint(case), _questions(decision), shown)

    def count(
        self, case: Case, decision: Decision, *, take: bool, answer: str | None = None
    ) -> Finding | None:
        """Why other workers' calls rule this one out. If they do not, or nothing is enforced, `take` counts it.

        `answer` names an approval that the framework gave, and that it may give to several workers.
        """
        from agentguard._audit.store import Share

        shares: list[tuple[Limit | None, Share]] = [*self._shares(case, decision)]
        if answer:
            shares.append((None, Share(_digest(answer), 1, case.time + _ANSWER_KEPT)))
        if not shares:
            return None
        with self._store.database.writing() as connection:
            problem = None
            for limit, share in shares:
                used = self._store.used(connection, share.counter, case.time)
                if limit:
                    problem = problem or exceeded(limit, used, share.amount)
                elif used:
                    problem = "Another worker has used this approval, and runs the call."
            if take and not (problem and decision.enforced):
                self._store.use(connection, self._id, [share for _, share in shares])
                self._counted = True
        return Finding("rule.shared_limit", problem) if problem else None

    def record(self, case: Case, decision: Decision) -> None:
        """Count a call that has already run."""
        if shares := [share for _, share in self._shares(case, decision)]:
            with self._store.database.writing() as connection:
                self._store.use(connection, self._id, shares)

    def give_back(self) -> None:
        """The call did not run, or was paused and will begin again."""
        if self._counted:
            with self._store.database.writing() as connection:
                self._store.give_back(connection, self._id)
        if self._approval:
            self._journal.guard.approvals._put_back(self._approval)
        self._counted, self._approval = False, None

    def _shares(self, case: Case, decision: Decision) -> list[tuple[Limit, "Share"]]:
        from agentguard._audit.store import NEVER, Share

        claims: dict[str, JsonObject] = {
            claim["counter"]: claim for claim in decision.bindings.get("limits", ())
        }
        shares = []
        for limit in case.policy.limits_on(case.call.tool):
            if claim := claims.get(limit.counter):
                owner = str(claim["caller"]) if limit.per else self._journal.id
                expires = case.time + limit.within.total_seconds() if limit.within else NEVER
                shares.append((limit, Share(_digest([limit.counter, owner]), claim["amount"], expires)))
        return shares

    def _fingerprint(self, case: Case) -> str:
        return _digest([case.call.tool, case.call.args, self._journal.guard._caller(case.context)])


def _questions(decision: Decision) -> set[str]:
    return set(map(_digest, questions(decision)))


def _fact(case: Case, name: str) -> Json:
    try:
        value = concrete(case.scope[name])
    except Fault:
        return None
    return None if isinstance(value, Unknown) else value


def _digest(value: Json) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()
