"""English verbs of action, by the kind of thing that they do."""

from dataclasses import dataclass
from functools import lru_cache

from agentguard._core import Effect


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
        list* search* find* view* query* check* count* preview* estimate* look* display* head* tail* stat*""",
    ),
    **_kind(
        "delete",
        Effect.DESTROY,
        """delete remove destroy erase wipe purge truncate rm rmdir del unlink uninstall terminate kill discard
        prune shred evict expunge decommission teardown nuke forget deprovision offboard drop* clear* clean* cleanup* trash* flush*""",
    ),
    **_kind("cancel", Effect.DESTROY, "cancel revoke void* abort unsubscribe"),
    **_kind(
        "send",
        Effect.SEND,
        """send notify publish upload announce tell forward* reply* respond post* email* mail* message* dm* sms*
        tweet* broadcast* share* comment* push* submit dispatch* ping* export* report*""",
    ),
    **_kind(
        "pay",
        Effect.SEND,
        "pay remit reimburse withdraw donate transfer* wire* refund* charge* deposit* payout* tip*",
    ),
    **_kind("book", Effect.WRITE, "reserve buy sell rent* book* order* purchase* checkout* trade* bid*"),
    **_kind(
        "admit", Effect.WRITE, "invite* grant* authorize authorise enroll promote unlock unblock approve"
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
        refresh* request* place* issue* pull* rebase* stash* link* flag* freeze* hold* press* click* type*""",
    ),
    **_kind(
        "run",
        Effect.EXECUTE,
        """execute exec eval evaluate invoke launch spawn restart reboot rerun deploy delegate run* start* stop*
        trigger* call* build* pause* resume* retry* shutdown* bash* shell*""",
    ),
    **_kind("install", Effect.INSTALL, "install reinstall"),
}
VERBS = {verb.rstrip("*"): kind for verb, kind in _MARKED.items()}
NOUN_LIKE = frozenset(verb[:-1] for verb in _MARKED if verb.endswith("*"))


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
