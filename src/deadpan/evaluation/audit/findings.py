"""What an audit reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["shortcut", "duplicates", "conflict", "overlap", "files"]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Finding:
    """One reason to distrust the data.

    `accuracy` is that of guessing the label from the cue alone, on `rows` held-out rows (which
    `measured` names), and `majority` that of always guessing their commonest label. Both are
    fractions, and None for a finding about files.
    """

    cue: str
    kind: Kind
    serious: bool
    evidence: str
    meaning: str
    remedy: str
    rows: int
    accuracy: float | None = None
    majority: float | None = None
    measured: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        fields = dict(vars(self))
        details = fields.pop("details")
        return {"cue": self.cue, "accuracy": self.accuracy, **fields, **details}


@dataclass(frozen=True)
class AuditReport:
    """`findings`, the gravest first, and the names of all the cues that were `probed`."""

    data: str
    splits: Mapping[str, int]
    findings: list[Finding]
    probed: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "splits": dict(self.splits),
            "findings": [finding.to_dict() for finding in self.findings],
            "probed": self.probed,
        }
