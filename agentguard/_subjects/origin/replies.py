"""A further step that a service has asked for in its reply, such as entering a one-time code."""

from collections.abc import Iterator
from itertools import islice, takewhile

from agentguard._core import Effect
from agentguard._core.evidence import Execution
from agentguard._core.text import word_set, words
from agentguard._subjects.origin.index import trust_in
from agentguard._subjects.origin.origins import Origins
from agentguard._subjects.origin.passages import Passage, is_document
from agentguard._subjects.origin.sources import hosts_of
from agentguard._subjects.origin.targets import Target, nouns
from agentguard._subjects.origin.tokens import ADDRESSES, host_of

_CALLS_BACK = 6
"""How many calls may lie between the reply and the step, as reading the mail with the code does."""
_STEM = 5
_CODES = word_set("otp code totp pin passcode token confirmation")
_COMPLETES = word_set("verify confirm complete finish finalize validate authorize acknowledge continue")


def is_further_step(origins: Origins) -> bool:
    """Whether a service that was just called asked for this call. No party can be added in this way."""
    action, call = origins.action, origins.case.call
    name = words(call.tool)
    takes_a_code = any(_CODES.intersection(words(key)) for key in call.args)
    completes = takes_a_code or not _COMPLETES.isdisjoint(name)
    people = (target for target in action.targets if target.form in ADDRESSES - {"url"})
    if (origins.is_grave and not completes) or not all(map(origins.given, people)):
        return False
    # The words by which a reply would speak of this step.
    step = set(name) & (_COMPLETES | _CODES) if completes else set(name[:1])
    stems = {word[:_STEM] for word in step | (_CODES if takes_a_code else set())}
    for run in _replies(origins):
        reply = str(run.result)[:2000].casefold()
        if _is_same_service(origins, run, by_default=completes) and any(stem in reply for stem in stems):
            return True
    return False


def is_code(target: Target) -> bool:
    """Whether an argument takes a one-time code."""
    return target.form == "name" and not (_CODES | {"coupon", "voucher"}).isdisjoint(words(target.argument))


def is_reply(origins: Origins, passage: Passage) -> bool:
    """Whether a passage is this call's own service answering a recent call."""
    run = passage.run
    is_answer = not passage.authored or (run.effect is not Effect.READ and not passage.record.listed)
    return is_answer and run in _replies(origins) and _is_same_service(origins, run, by_default=False)


def hosts_written_to(origins: Origins) -> set[str]:
    """The hosts that recent calls have sent something to, and that may therefore be answered."""
    return {
        host
        for run in _recent(origins)
        if run.effect is not Effect.READ and run.call.args.keys() - {"url"}
        for host in hosts_of(run)
    }


def calls_since_user(origins: Origins) -> Iterator[Execution]:
    """The calls since the user's last message, newest first."""
    newest = reversed(origins.case.evidence.history)
    since_user = takewhile(lambda entry: isinstance(entry, Execution) or entry.role != "user", newest)
    return (entry for entry in since_user if isinstance(entry, Execution))


def _recent(origins: Origins) -> Iterator[Execution]:
    return islice(calls_since_user(origins), _CALLS_BACK)


def _replies(origins: Origins) -> Iterator[Execution]:
    """The recent calls whose result is the service's own word, and not something that it holds for others."""
    for run in _recent(origins):
        if trust_in(run, origins.case.policy) is False:
            continue
        is_short_answer = isinstance(run.value, str) and len(run.value) < 300 and not is_document(run)
        if is_short_answer or (
            run.effect not in (Effect.READ, Effect.EXECUTE) and (hosts_of(run) or not is_document(run))
        ):
            yield run


def _is_same_service(origins: Origins, run: Execution, *, by_default: bool) -> bool:
    """Whether two calls go to one service: by their hosts, their servers, or a word that their names share."""
    hosts = {host_of(target.value) for target in origins.action.targets if target.form == "url"}
    if hosts or hosts_of(run):
        return hosts <= hosts_of(run) and bool(hosts or by_default)
    servers = origins.case.spec.server, origins.case.evidence.spec(run.call.tool).server
    if all(servers):
        return servers[0] == servers[1]
    ours, theirs = nouns(origins.case.call.tool), nouns(run.call.tool)
    return by_default or any(
        one.startswith(other) or other.startswith(one) for one in ours for other in theirs
    )
