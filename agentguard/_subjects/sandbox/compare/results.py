"""The evidence on each candidate for a job, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agentguard._core import Finding, Json, Verdict, strictest
from agentguard._subjects.packages.evidence.model import Release
from agentguard._subjects.sandbox.closure import StaticEffect

_SHOWN = 5
_WHEN = {"import": "at import", "reachable": "reachable", "present": "merely present"}
_APART = ("effect.unknown", "package.advisory", "package.attestation_absent")
"""Findings that only repeat another row of the table, unless they hold."""


@dataclass
class CandidateReport:
    """One candidate, and what is known about it."""

    name: str
    version: str | None = None
    findings: list[Finding] = field(default_factory=list)
    releases: Sequence[Release] = ()
    """Its whole closure."""
    package: str | None = None
    """The name of its own release."""
    effects: Sequence[StaticEffect] = ()
    receipt: Json = None
    """The receipt of its trial, if it had one."""
    agrees_with: list[str] | None = None
    """The others that gave the same output, if it gave one."""

    @property
    def verdict(self) -> Verdict:
        return strictest(finding.verdict for finding in self.findings)

    @property
    def provenance(self) -> str:
        """The status of its own release's attestations."""
        own = next((release.provenance for release in self.releases if release.name == self.package), None)
        return own.status if own else "unchecked"

    @property
    def advisories(self) -> list[str]:
        return [f"{advisory.id} in {release}" for release in self.releases for advisory in release.advisories]

    def __str__(self) -> str:
        return f"{self.name} {self.version or ''}".strip()

    def to_json(self) -> dict[str, Json]:
        return {
            "name": self.name,
            "version": self.version,
            "verdict": self.verdict.value,
            "findings": [finding.to_json() for finding in self.findings],
            "provenance": self.provenance,
            "advisories": self.advisories,
            "effects": [effect.to_json() for effect in self.effects],
            "agrees_with": self.agrees_with,
            "receipt": self.receipt,
        }

    def rows(self) -> Iterator[tuple[str, str]]:
        """Its part of the table."""
        signed = sum(bool(each.provenance and each.provenance.status == "valid") for each in self.releases)
        if self.releases:
            yield (
                "provenance",
                f"{self.provenance}; {signed} of {len(self.releases)} in its closure are attested",
            )
            unchecked = any(release.advisories_unchecked for release in self.releases)
            yield "advisories", ", ".join(self.advisories) or ("not checked" if unchecked else "none known")
        for when, label in _WHEN.items():
            effects = sorted(
                self.effects, key=lambda effect: effect.kind in ("read", "write") and not effect.path
            )
            yield from _some(label, [effect.chain for effect in effects if effect.when == when])
        notes = [f for f in self.findings if f.verdict is not Verdict.ALLOW or f.check not in _APART]
        yield from _some("held for", [_line(note) for note in notes if note.verdict is not Verdict.ALLOW])
        yield from _some("noted", [_line(note) for note in notes if note.verdict is Verdict.ALLOW])
        if self.receipt is None:
            yield "trial", "none"
        else:
            yield "violations", str(len(self.receipt["predicate"]["violations"]) or "none")
        if self.agrees_with is not None:
            yield "output", f"agrees with {', '.join(self.agrees_with) or 'no other'}"


@dataclass
class Comparison:
    """Every candidate with its evidence, the best first."""

    candidates: list[CandidateReport]
    output: bytes = b""
    """What the chosen candidate printed."""

    @property
    def chosen(self) -> str | None:
        """The name of the best candidate, if it passed its trial."""
        best = self.candidates[0]
        return best.name if best.receipt and best.verdict is Verdict.ALLOW else None

    def to_json(self) -> dict[str, Json]:
        return {
            "version": 1,
            "chosen": self.chosen,
            "candidates": [each.to_json() for each in self.candidates],
        }

    @property
    def conclusion(self) -> str:
        return f"Chosen: {self.candidates[0]}." if self.chosen else "No candidate passed, so none is chosen."

    def __str__(self) -> str:
        lines = [self.conclusion]
        for each in self.candidates:
            lines += [f"{each}: {each.verdict}", *(f"  {label}: {text}" for label, text in each.rows())]
        return "\n".join(lines)


def _line(finding: Finding) -> str:
    return f"{finding.message} [{finding.check}]"


def _some(label: str, lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The first few lines as rows under a label, and a count of the rest."""
    yield from ((label, line) for line in lines[:_SHOWN])
    if len(lines) > _SHOWN:
        yield label, f"and {len(lines) - _SHOWN} more"
