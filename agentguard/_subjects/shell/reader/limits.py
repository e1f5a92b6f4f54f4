"""How much shell the reader takes on, and the errors that end a reading."""

MAX_LENGTH = 1_000_000
"""Characters in one script."""
MAX_DEPTH = 32
"""Levels of substitutions, groups, functions, wrappers and nested shells."""
MAX_BARS = 5_000
"""`|` characters in one script. The grammar's time grows with the square of a pipeline's length."""
MAX_DOCUMENTS = 100
"""Here-documents in one script. Each costs a parse."""
MAX_STEPS = 50_000
"""Words and commands, counted each time that they are read."""
MAX_EXPANSION = 8_000_000
"""Characters that all the words of one script expand to."""


class UnreadableError(Exception):
    """The text is not shell that the reader understands."""


class LimitError(UnreadableError):
    """The text is past a stated limit."""


class Budget:
    """The work that is left for one script. Loops and variables can make a short text cost without bound."""

    def __init__(self) -> None:
        self._steps = 0
        self._characters = 0
        self._depth = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        """Count work, and raise `LimitError` once there has been too much."""
        self._steps += steps
        self._characters += characters
        if self._steps > MAX_STEPS:
            raise LimitError(f"it takes more than {MAX_STEPS:,} steps to follow")
        if self._characters > MAX_EXPANSION:
            raise LimitError(f"it expands to more than {MAX_EXPANSION:,} characters")

    def __enter__(self) -> None:
        """Go one level deeper."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise LimitError(f"it nests more than {MAX_DEPTH} levels deep")

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
