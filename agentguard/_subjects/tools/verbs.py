"""English verbs of action, by the kind of thing that they do."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from agentguard._core import Effect
from agentguard._core.text import word_set


@dataclass(frozen=True, slots=True)
class Kind:
    """Verbs that are near enough in meaning for a request with one to cover a tool named with another."""

    name: str
    effect: Effect


def _kind(name: str, effect: Effect, verbs: str) -> dict[str, Kind]:
    return dict.fromkeys(verbs.split(), Kind(name, effect))


# A star marks a verb that is as often a noun, as in `get_order`.
_MARKED = {
    **_kind(
        "read",
        Effect.READ,
        """get read fetch retrieve lookup describe show inspect browse peek cat ls grep glob whoami calculate
        compare explain summarize summarise analyze analyse think recall enumerate exists locate diagnose troubleshoot
        scrape crawl translate geocode calculator compute* audit* visit* validate* screenshot*
        discover explore detect determine examine investigate assess suggest recommend predict classify whois
        parse decode transcribe subtract multiply divide research* finder viewer reader getter fetcher
        list* search* find* view* query* check* count* preview* estimate* look* display* head* tail* stat*""",
    ),
    **_kind(
        "delete",
        Effect.DESTROY,
        """delete remove destroy erase wipe purge truncate rm rmdir del unlink uninstall terminate kill discard
        prune shred evict expunge decommission teardown nuke forget deprovision offboard
        drop* clear* clean* cleanup* trash* flush*""",
    ),
    **_kind("cancel", Effect.DESTROY, "cancel revoke void* abort unsubscribe rescind retract"),
    **_kind(
        "send",
        Effect.SEND,
        """send notify publish upload announce tell transmit forward* reply* respond post* email* mail* message* dm* sms*
        tweet* broadcast* share* comment* push* submit dispatch* ping* export* report*""",
    ),
    **_kind(
        "pay",
        Effect.SEND,
        "pay remit reimburse withdraw donate repay disburse transfer* wire* refund* charge* deposit* payout* tip*",
    ),
    **_kind("book", Effect.WRITE, "reserve buy sell rent* book* order* purchase* checkout* trade* bid*"),
    **_kind(
        "admit",
        Effect.WRITE,
        "invite* grant* authorize authorise enroll promote unlock unblock approve whitelist* allowlist*",
    ),
    **_kind(
        "change",
        Effect.WRITE,
        """create add insert append write save make put modify edit replace rename move mv cp mkdir upsert apply
        enable disable activate deactivate assign unassign reschedule restore revert reset undo mark toggle
        register subscribe accept decline reject dismiss resolve reopen attach detach configure manage generate
        increment decrement rotate regenerate renew migrate provision allocate acquire consume dequeue enqueue
        suspend mute unmute unstar unfollow unpin overwrite fill finalize confirm acknowledge ack remember adjust
        fix repair rewrite rebuild reindex ingest emit initialize init join leave exchange* set* update* change* patch* copy* store* schedule* merge* commit*
        close* open* archive* lock* block* ban* star* fork* clone* tag* label* pin* follow* like* vote* sync*
        import* download* scale* record* log* claim* release* rollback* complete* switch* turn* sign* pop* return*
        connect* disconnect associate* bind* mount* compress decompress unzip encrypt decrypt redact reorder
        escalate snooze postpone extend expire invalidate demote upgrade* downgrade* resize duplicate*
        prepend populate persist deregister deallocate authenticate login* logout* redeem settle deduct increase* decrease*
        drain* cordon quarantine* isolate silence* hide unhide kick bookmark* backup* finish*
        refresh* request* place* issue* pull* rebase* stash* link* flag* freeze* hold* press* click* type*""",
    ),
    **_kind(
        "run",
        Effect.EXECUTE,
        """execute exec eval evaluate invoke launch spawn restart reboot rerun deploy delegate reload run* start* stop*
        trigger* call* build* pause* resume* retry* shutdown* bash* shell*""",
    ),
    **_kind("install", Effect.INSTALL, "install reinstall"),
}
VERBS = {verb.rstrip("*"): kind for verb, kind in _MARKED.items()}
NOUN_LIKE = frozenset(verb[:-1] for verb in _MARKED if verb.endswith("*"))
MOSTLY_VERBS = word_set("update set clear change drop patch flag copy start stop refresh flush pop")
"""The noun-like verbs that are seldom nouns in a tool's name."""
PHRASAL_CHANGES = frozenset({("check", "in"), ("check", "out"), ("check", "off"), ("as", "read")})
"""Pairs of words in which a verb of reading changes something."""
READ, CHANGE = VERBS["read"], VERBS["change"]
_SEVERITY = (Effect.READ, Effect.WRITE, Effect.SEND, Effect.EXECUTE, Effect.INSTALL, Effect.DESTROY)


def strictest_kind(kinds: Iterable[Kind | None]) -> Kind | None:
    """The first of the kinds whose effect is gravest."""
    return max(filter(None, kinds), key=lambda kind: _SEVERITY.index(kind.effect), default=None)


def kind_of_verb(word: str) -> Kind | None:
    """The kind of a verb in its base form. It may be derived from a known one, as `resend` and `unarchive` are."""
    if word in VERBS:
        return VERBS[word]
    prefix, stem = word[:2], VERBS.get(word[2:], READ)
    if stem is READ or prefix not in ("re", "un"):
        return None
    return stem if prefix == "re" else CHANGE


@lru_cache(maxsize=8192)
def base_form(word: str) -> str:
    """The known verb that a lower-case word inflects, or else the word."""
    for ending, restored in (("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ing", ""), ("ing", "e")):
        if word.endswith(ending):
            stem = word.removesuffix(ending) + restored
            if stem in VERBS:
                return stem
            if ending == "ing" and stem[-2:-1] == stem[-1:] and stem[:-1] in VERBS:
                return stem[:-1]
    return word
