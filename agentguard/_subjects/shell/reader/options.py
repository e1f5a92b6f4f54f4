"""Splits a program's arguments into options and operands, as getopt does."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from agentguard._subjects.shell.reader.model import Word


def names(text: str) -> frozenset[str]:
    """A set, written as names with blanks between them."""
    return frozenset(text.split())


@dataclass(slots=True)
class Arguments:
    """A command's options, each with its value, and its operands."""

    options: list[tuple[str, Word | None]] = field(default_factory=list)
    operands: list[Word] = field(default_factory=list)

    def has(self, *flags: str) -> bool:
        return any(flag in flags for flag, _ in self.options)

    def values(self, *flags: str) -> list[Word]:
        return [value for flag, value in self.options if flag in flags and value is not None]

    def value(self, *flags: str) -> Word | None:
        """The last value, which is the one that counts."""
        return found[-1] if (found := self.values(*flags)) else None

    @property
    def texts(self) -> list[str]:
        """The text of each operand."""
        return [word.text for word in self.operands]

    @property
    def verb(self) -> str:
        """The first operand, for a program that has subcommands."""
        return self.operands[0].text if self.operands else ""


def split(
    args: Iterable[Word],
    valued: Collection[str] = (),
    *,
    stop: bool = False,
    plain: Collection[str] | None = None,
    last: Collection[str] = (),
) -> Arguments:
    """Split arguments, where the options in `valued` take a value.

    With `stop`, options end at the first operand, and they always end after one in `last`. Where `plain`
    lists the options without a value, a long option may be shortened to a unique prefix.
    """
    parsed = Arguments()
    rest = iter(args)
    for word in rest:
        text = word.text
        if text == "--":
            break
        if not text.startswith("-") or text == "-":
            parsed.operands.append(word)
            if stop:
                break
        elif text.startswith("--") or text.partition("=")[0] in valued:
            flag, equals, value = text.partition("=")
            if plain is not None and flag not in valued and flag not in plain:
                candidates = [name for name in (*valued, *plain) if name.startswith(flag)]
                flag = candidates[0] if len(candidates) == 1 else flag
            following = next(rest, None) if flag in valued and not equals else None
            parsed.options.append((flag, word.with_text(value) if equals else following))
        else:
            for at, letter in enumerate(text[1:], start=2):
                if (flag := f"-{letter}") in valued:
                    parsed.options.append(
                        (flag, word.with_text(text[at:]) if text[at:] else next(rest, None))
                    )
                    break
                parsed.options.append((flag, None))
        if parsed.options and parsed.options[-1][0] in last:
            break
    parsed.operands += rest
    return parsed
