"""An agent's offer in English, and the user's answer to it."""

import re
from collections.abc import Iterator, Sequence

from agentguard._core.text import words
from agentguard._subjects.origin.english import vocabulary as known
from agentguard._subjects.origin.english.requests import sums_in
from agentguard._subjects.origin.english.sentences import Clause, clauses, phrase, sentences, words_of
from agentguard._subjects.origin.grants import Grant, Proposal, Reply
from agentguard._subjects.origin.tokens import singular, tokens

_MAX_MESSAGE = 20_000
_ASKS = re.compile(
    r"\?[\s*_)\"']*$|\b(?:please|kindly|you|to) confirm\b|^\W*confirm\b|\blet me know (?:if|whether)\b|\b(?:reply|say|type)\W+yes\b",
    re.IGNORECASE,
)
_OFFERS = re.compile(
    r"\b(?:(?:shall|should|may|can) (?:i|we)|(?:me|us|ok|okay|like|want|wish) to|proceed|go ahead|confirm)\b",
    re.IGNORECASE,
)
_YES = re.compile(
    r"(?:(?:great|thanks|thank you|perfect|oh|ah|well|then) )*"
    r"(?:yes|yeah|yep|yup|y|sure|ok|okay|alright|all right|absolutely|definitely|certainly|of course|correct|fine|agreed"
    r"|approved?|confirm(?:ed)?|i (?:confirm|agree|approve)|(?:please )?(?:go ahead|proceed|do it|do so)|please do|go for it"
    r"|(?:that )?sounds (?:good|great|fine|right)|that(?:'s| is) (?:right|correct|fine)|that works|lgtm)\b"
)
_NO = re.compile(
    r"(?:(?:actually|oh|hmm|wait|well|sorry) )*(?:no(?! (?:problem|worries))|nope|nah|never ?mind|not (?:now|yet)|(?:please )?(?:don't|do not|stop)$|hold off|i'd rather not|i changed my mind)\b"
)
_QUALIFIES = frozenset(
    [
        "but",
        "if",
        "only",
        "unless",
        "except",
        "however",
        "though",
        "although",
        "instead",
        "not",
        "no",
        "don't",
        "never",
        "wait",
        "first",
        "before",
        "after",
        "once",
        "until",
        "when",
        "actually",
        "without",
        "provided",
        "providing",
        "assuming",
        "long",
        "maybe",
        "perhaps",
        "half",
        "partial",
        "partially",
        "later",
        "tomorrow",
        "rather",
        "just",
    ]
)


def proposal_in(message: str) -> Proposal | None:
    """What the agent's message offers to do, if it asks for the user's word on that."""
    parts = [sentence for sentence in sentences(message[-_MAX_MESSAGE:]) if sentence.strip()]
    asking = [sentence for sentence in parts if _ASKS.search(sentence) and _OFFERS.search(sentence)]
    actions = tuple(action for sentence in asking for action in _actions(sentence))
    if asking and not actions:  # "Shall I go ahead?" is about what the agent has just said that it would do.
        own = (
            sentence
            for sentence in parts
            if re.search(r"\b(?:i|we|you'd|will be)\b", sentence, re.IGNORECASE)
        )
        actions = tuple(action for sentence in own for action in _actions(sentence))
    return Proposal("\n".join(asking), actions) if actions else None


def _actions(sentence: str) -> Iterator[Grant]:
    """The actions that a sentence speaks of, by a verb, by a noun or by a tool's name."""
    found = words_of(sentence)
    for clause in clauses(found):
        is_framing = clause.verb in ("confirm", "let", "reply", "go", "do") and not phrase(
            clause.rest[:1]
        ) - {"know", "yes", "ahead", "if", "whether", "you"}
        kinds = known.KINDS_OF.get(clause.verb, set())
        if kinds and not clause.negated and not is_framing:
            yield Grant(
                _offered(clause.verb, kinds, sentence),
                clause.verb,
                phrase([*clause.rest, *clause.subject]),
                amounts=sums_in(clause),
            )
    texts = [word.text for word in found]
    for at, text in enumerate(texts):
        rest = found[at + 1 :]
        if (kind := known.NOUNS.get(singular(text))) and not known.LIGHT_VERBS.isdisjoint(
            texts[max(0, at - 4) : at]
        ):
            if not any(
                word in known.KINDS_OF and word not in known.LIGHT_VERBS
                for word in texts[max(0, at - 3) : at]
            ):
                yield Grant(frozenset({kind}), text, phrase(rest), amounts=sums_in(Clause(text, rest)))
        elif "_" in text:
            yield Grant(frozenset(), text, phrase(rest), amounts=sums_in(Clause(text, rest)))


def _offered(verb: str, kinds: set[str], sentence: str) -> frozenset[str]:
    """The kinds that a verb offers. Only its plain sense counts, since a yes to moving is none to deleting."""
    own = {known.OWN_KIND[verb]} if known.OWN_KIND.get(verb, "read") != "read" else kinds
    if verb == "send" and re.search(r"[$€£]|\b(?:money|payment|eur|usd)\b", sentence, re.IGNORECASE):
        own = own | {"pay"}
    if "change" in own and not known.CREDENTIALS.isdisjoint(map(singular, tokens(sentence))):
        own = own | {"credential"}
    return frozenset(own | ({"delete", "cancel"} if own & {"delete", "cancel"} else set()))


def reply_in(message: str, proposal: Proposal) -> Reply:
    """How the user answers. A yes with a condition, a question or a number of its own is not plain."""
    texts = [word.text for word in words_of(message.replace("\u2019", "'")[:2000]) if word.text != ","]
    line = " ".join(texts)
    if _NO.match(line):
        return "no"
    own_numbers = {token for token in tokens(message) if token[0].isdigit()} - set(tokens(proposal.question))
    qualified = "?" in message or own_numbers or not _QUALIFIES.isdisjoint(texts) or len(message) > 2000
    return "yes" if _YES.match(line) and not qualified else "other"


def question_for(tool: str, values: Sequence[str]) -> str:
    """A question to which a plain yes covers a call of this tool with these values."""
    name = "_".join(words(tool)) if len(words(tool)) > 1 else f"{tool}_tool"
    return f"Shall I use {name}{' with ' if values else ''}{', '.join(values)}?"
