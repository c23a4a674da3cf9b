"""The answer of `summarise`: each group's share, and what sarcasm does to its sentiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from deadpan.apps.summarise.scored import Scored
from deadpan.apps.summarise.shares import Share, Sums, estimate
from deadpan.apps.summarise.tally import Tally

_CORRECTED = (
    "Shares are corrected by {:,} checked rows, which must be a random sample. "
    "Intervals are of 95%."
)
_UNCORRECTED = (
    "Shares are uncorrected: they count the detector's flags, its errors included, and the 95% "
    "intervals leave those errors out. Label a sample to correct them."
)
_BORROWED = (
    "Groups with too few checked rows of their own (*): {:,}. Their shares assume that the "
    "detector errs alike in every group."
)


@dataclass(frozen=True)
class Group:
    values: tuple[str, ...]
    rows: int
    flagged: int
    checked: int
    estimate: Share
    sentiment: float | None
    sentiment_without: float | None  # the positive rows that were flagged
    suspects: int

    @property
    def name(self) -> str:
        return ", ".join(value or "(empty)" for value in self.values) or "all"


@dataclass(frozen=True)
class Summary:
    scored: Scored
    tally: Tally
    asked: int  # how many of the tally's keys the user asked for

    @cached_property
    def _totals(self) -> Sums:
        return _sums(self.tally.by([])[()])

    @cached_property
    def whole(self) -> Group:
        return self.by([])[0]

    @cached_property
    def groups(self) -> list[Group]:
        return self.by(range(self.asked))

    def by(self, places: Sequence[int]) -> list[Group]:
        """In order of their values."""
        found = self.tally.by(places)
        return [self._group(values, found[values]) for values in sorted(found, key=_natural)]

    def _group(self, values: tuple[str, ...], sums: dict[str, float]) -> Group:
        felt, rest = sums["felt"], sums["felt"] - sums["suspect"]
        return Group(
            values,
            int(sums["rows"]),
            int(sums["flagged"]),
            int(sums["checked"]),
            estimate(_sums(sums), self._totals),
            sums["feeling"] / felt if felt else None,
            (sums["feeling"] - sums["suspect_feeling"]) / rest if rest else None,
            int(sums["suspect"]),
        )

    @property
    def caveats(self) -> list[str]:
        """What a reader must know to use the figures."""
        whole, tally = self.whole, self.tally
        notes = [_CORRECTED.format(whole.checked) if whole.checked else _UNCORRECTED]
        if borrowed := sum(group.estimate.method == "borrowed" for group in self.groups):
            notes.append(_BORROWED.format(borrowed))
        if tally.unscored:
            notes.append(f"Rows left out for having no verdict: {tally.unscored:,}.")
        if tally.doubtful:
            notes.append(f"Rows counted although their verdict has a warning: {tally.doubtful:,}.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        def named(group: Group) -> Any:
            return group.values[0] if len(group.values) == 1 else list(group.values) or "all"

        def shown(group: Group) -> dict[str, Any]:
            share, low, high, _ = group.estimate
            counts = {"group": named(group), "rows": group.rows, "flagged": group.flagged}
            return counts | {"share": share, "low": low, "high": high}

        answer = {
            "by": [str(key) for key in self.tally.keys[: self.asked]],
            "corrected": bool(self.whole.checked),
            "checked": self.whole.checked,
            "unscored": self.tally.unscored,
            "overall": shown(self.whole),
            "groups": [shown(group) for group in self.groups],
            "borrowed": [named(g) for g in self.groups if g.estimate.method == "borrowed"],
            "notes": self.caveats,
        }
        if self.scored.sentiment:
            answer["sentiment"] = {
                "positive_above": self.scored.positive_above,
                "groups": [
                    {"group": named(g), "mean": g.sentiment, "mean_without": g.sentiment_without}
                    | {"sarcastic_positives": g.suspects}
                    for g in self.groups
                ],
                "sarcastic_positives": self.tally.suspects,
            }
        return answer


def _sums(sums: dict[str, float]) -> Sums:
    return Sums(*(sums[name] for name in Sums._fields))


def _natural(values: tuple[str, ...]) -> list[tuple[int, str]]:
    """9 before 10."""
    return [(len(value) if value.isdecimal() else 99, value) for value in values]
