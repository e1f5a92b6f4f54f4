"""The records that reads have returned, by identifier, and what each one lacks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from agentguard._actions.payloads import words
from agentguard._actions.targets import nouns, role_of
from agentguard._evidence.events import Execution, Message
from agentguard._evidence.evidence import Evidence
from agentguard._model import Effect, Json, JsonObject

MAX_RECORDS = 100_000
_MAX_SHAPES = 32
_MAX_FIELDS = 200
_VARIANT = ("type", "kind", "source", "status", "state", "category")
_PARTIAL = re.compile(
    r"(?:is_?)?(?:partial|incomplete|truncated|redacted|degraded)(?:_?(?:results?|data|record))?"
)
_WITHHELD = re.compile(r"(?:omitted|missing|redacted|withheld|unavailable)_?fields|fields_?omitted|omitted")
_ERROR = re.compile(r"\s*(?:\w*Error|\w*Exception|Traceback|Failed)\b", re.IGNORECASE)


@dataclass(eq=False)
class Record:
    """What one read said about one thing."""

    run: Execution
    about: frozenset[str]
    """The nouns of the tool and of the place in its result."""
    fields: frozenset[str] = frozenset()
    promised: frozenset[str] = frozenset()
    """The fields of the output schema."""
    variant: tuple[str, ...] = ()
    siblings: "Counter[tuple[frozenset[str], tuple[str, ...]]]" = field(default_factory=Counter)
    """How many records in the same place had each set of fields and each variant."""
    partial: bool = False
    failed: bool = False
    order: int = 0
    """Higher for a later read."""

    def lacking(self) -> frozenset[str]:
        """Fields that the schema promises, or that all fuller siblings have if those are the most."""
        fuller = {shape: count for shape, count in self.siblings.items() if shape[0] > self.fields}
        # A cancelled order has fields that an open one lacks. One such sibling proves nothing.
        if sum(fuller.values()) == 1 or any(self.variant[:3] != variant[:3] for _, variant in fuller):
            fuller = {shape: count for shape, count in fuller.items() if shape[1] == self.variant}
        usual = bool(fuller) and 2 * sum(fuller.values()) >= self.siblings.total()
        common = frozenset.intersection(*(fields for fields, _ in fuller)) if usual else frozenset()
        return (self.promised | common) - self.fields


@dataclass
class Records:
    evidence: Evidence
    by_id: dict[str, dict[tuple[str, str], Record]] = field(default_factory=dict)
    """For each identifier, the newest record from each tool and place."""
    shapes: dict[tuple[str, str], "Counter[tuple[frozenset[str], tuple[str, ...]]]"] = field(
        default_factory=dict
    )
    overflowed: bool = False
    _reads: int = 0

    def _take(self, entry: Message | Execution) -> "Records":
        if not isinstance(entry, Execution):
            return self
        run, tool = entry, entry.call.tool
        self._reads += 1
        given = {name: value for name, value in run.call.args.items() if name not in run.defaulted}
        asked = [value for name, value in given.items() if role_of(name) or len(given) == 1]
        if run.effect is not Effect.READ:
            if not run.failed and "create" in words(tool):  # It exists now, whatever a read said before.
                for key in _keys(asked):
                    self.by_id.pop(key, None)
        elif _failed(run):
            self._keep(Record(run, nouns(tool), failed=True), "", asked)
        else:
            self._walk(run, run.value, "", self.evidence.spec(tool).output or {}, asked, partial=False)
        return self

    def _walk(
        self, run: Execution, value: Json, place: str, schema: Json, ids: list[Json], *, partial: bool
    ) -> None:
        schema = _resolved(schema, self.evidence.spec(run.call.tool).output or {})
        if isinstance(value, list):
            for child in value:
                self._walk(run, child, place or "[]", schema.get("items"), [], partial=partial)
        if not isinstance(value, dict):
            return
        marks = set(_marks(value))
        nested = {name: child for name, child in value.items() if isinstance(child, dict | list)}
        about = nouns(run.call.tool) | nouns(place)
        own = [value[name] for name in value if _identifies(name, about)]
        if own or ids:
            record = Record(run, about, frozenset(value), _promised(schema), partial=partial or bool(marks))
            record.variant = tuple(str(value.get(name))[:80] for name in _VARIANT)
            self._keep(record, place, [*own, *ids])
        properties = schema.get("properties")
        for name, child in nested.items():
            # A list that was cut short still holds whole records.
            inherits = partial or bool(marks - {"truncated"} if isinstance(child, list) else marks)
            part = properties.get(name) if isinstance(properties, Mapping) else None
            wrapped = ids if not own and (name in ("data", "result", "record") or name in about) else []
            keyed = isinstance(child, dict) and name in _values(child)
            self._walk(run, child, f"{place}[]" if keyed else name, part, wrapped, partial=inherits)

    def _keep(self, record: Record, place: str, ids: list[Json]) -> None:
        source, record.order = (record.run.call.tool, place), self._reads
        if not record.failed and len(record.fields) <= _MAX_FIELDS and len(self.by_id) < MAX_RECORDS:
            record.siblings = self.shapes.setdefault(source, Counter())
            shape = record.fields, record.variant
            if shape in record.siblings or len(record.siblings) < _MAX_SHAPES:
                record.siblings[shape] += 1
        for key in _keys(ids):
            if key in self.by_id or len(self.by_id) < MAX_RECORDS:
                known = self.by_id.setdefault(key, {})
                if not record.failed and (old := known.get((source[0], ""))) and old.failed:
                    del known[source[0], ""]
                known[source] = record
            else:
                self.overflowed = True


def records_of(evidence: Evidence) -> Records:
    return evidence.scan(Records, Records(evidence), Records._take)


def _keys(values: list[Json]) -> set[str]:
    return {str(value).casefold() for value in values if type(value) in (str, int)}


def _values(record: JsonObject) -> set[str]:
    return {str(value) for value in record.values() if type(value) in (str, int)}


def _identifies(name: str, about: frozenset[str]) -> bool:
    """`id` and `order_id` identify an order. Its `customer_id` does not."""
    parts = words(name)
    return parts[-1:] in (("id",), ("name",), ("key",), ("number",), ("uuid",)) and (
        len(parts) == 1 or nouns("_".join(parts[:-1])) <= about
    )


def _failed(run: Execution) -> bool:
    value = run.value
    if isinstance(value, dict) and value.get("error"):
        return len(value) <= 3
    return run.failed or (isinstance(value, str) and len(value) < 300 and bool(_ERROR.match(value)))


def _marks(record: JsonObject) -> Iterator[str]:
    for name, value in record.items():
        key = name.strip("_").lower()
        if value is True and _PARTIAL.fullmatch(key):
            yield "truncated" if "truncated" in key else "partial"
        elif (
            (value is False and key in ("is_complete", "data_complete"))
            or (value and isinstance(value, list) and _WITHHELD.fullmatch(key))
            or (value == "partial" and key in ("status", "completeness", "result"))
        ):
            yield "partial"
        elif key in ("meta", "metadata") and isinstance(value, dict):
            yield from _marks(value)


def _resolved(schema: Json, root: JsonObject) -> JsonObject:
    if isinstance(schema, Mapping) and isinstance(reference := schema.get("$ref"), str):
        schema = root
        for step in reference.split("/")[1:]:
            schema = schema.get(step) if isinstance(schema, Mapping) else None
    return schema if isinstance(schema, Mapping) else {}


def _promised(schema: JsonObject) -> frozenset[str]:
    """The required fields, or every field without a default if the schema requires none."""
    required, properties = schema.get("required"), schema.get("properties")
    if isinstance(required, list):
        return frozenset(map(str, required))
    if not isinstance(properties, Mapping):
        return frozenset()
    return frozenset(
        name for name, part in properties.items() if not (isinstance(part, Mapping) and "default" in part)
    )
