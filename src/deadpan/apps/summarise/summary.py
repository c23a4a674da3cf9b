"""The answer of `summarise`: each group's sarcasm and sentiment, and what the rows are about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from deadpan.apps.review.checked import Checked
from deadpan.apps.review.scored import Scored
from deadpan.apps.summarise import shares
from deadpan.apps.summarise.grouping import Key
from deadpan.apps.summarise.ratings import Ratings
from deadpan.apps.summarise.tally import Quote, Sums, Tally, Values
from deadpan.apps.summarise.themes import MOST, Theme, Themes
from deadpan.outputs import CLASSES


@dataclass(frozen=True)
class Group:
    values: Values
    rows: int
    flagged: int
    checked: int
    estimate: shares.Share
    sentiments: dict[str, float]  # the share of each; empty where the table has none
    false_praise: int
    rating: float | None  # the mean of the user's own column
    rating_without: float | None  # the flagged rows that it calls positive
    rated_praise: int

    @property
    def name(self) -> str:
        return ", ".join(value or "(empty)" for value in self.values) or "all"

    @property
    def shift(self) -> float | None:
        """How far sarcasm moves the mean of the user's column."""
        if self.rating is None or self.rating_without is None:
            return None
        return self.rating - self.rating_without


class Summary:
    def __init__(
        self,
        scored: Scored,
        keys: Sequence[Key],
        checked: Checked,
        ratings: Ratings | None = None,
        order: str | None = None,
        themes: int = MOST,
    ) -> None:
        """`order` is that of day and month, and `themes` the most to find."""
        self.scored, self.asked, self.checked, self.ratings = scored, keys, checked, ratings
        self.when = next((key for key in keys if key.period), None) or Key.for_trends(scored, order)
        added = [self.when] if self.when and self.when not in keys else []
        self.tally = Tally(scored, [*keys, *added], checked.drawn, ratings)
        self.themes = Themes(scored, self.when, themes)
        self._totals = _for_shares(self.tally.by([])[()])
        self.whole, self.groups = self.by([])[0], self.by(keys)
        self.plain = [key for key in keys if not key.period]

    def by(self, keys: Sequence[Key]) -> list[Group]:
        """In order of their values."""
        found = self.tally.by([self.tally.keys.index(key) for key in keys])
        return [self._group(values, found[values]) for values in sorted(found, key=_natural)]

    def _group(self, values: Values, sums: Sums) -> Group:
        rated, rest = sums["rated"], sums["rated"] - sums["rated_praise"]
        felt = sum(sums[name] for name in CLASSES["sentiment"])
        return Group(
            values,
            int(sums["rows"]),
            int(sums["flagged"]),
            int(sums["checked"]),
            shares.estimate(_for_shares(sums), self._totals),
            {name: sums[name] / felt for name in CLASSES["sentiment"] if felt},
            int(sums["false_praise"]),
            sums["rating"] / rated if rated else None,
            (sums["rating"] - sums["rated_praise_rating"]) / rest if rest else None,
            int(sums["rated_praise"]),
        )

    @cached_property
    def rows_by_day(self) -> dict[str, int]:
        found = self.tally.by([self.tally.keys.index(self.when)], as_days=True) if self.when else {}
        return {day: int(sums["rows"]) for (day,), sums in found.items()}

    def trend_of(self, theme: Theme) -> str | None:
        return theme.trend(self.rows_by_day)

    def periods_of(self, theme: Theme) -> dict[str, int]:
        """Its rows in each period that has any rows at all."""
        counts: Counter[str] = Counter()
        for day in sorted(filter(None, self.rows_by_day)):
            counts[self.when.named(day) if self.when else day] += theme.days[day]
        return dict(counts)

    def to_dict(self) -> dict[str, Any]:
        def named(group: Group) -> Any:
            return group.values[0] if len(group.values) == 1 else list(group.values) or "all"

        def shown(group: Group) -> dict[str, Any]:
            share, low, high, _ = group.estimate
            counts = {"group": named(group), "rows": group.rows, "flagged": group.flagged}
            return counts | {"share": share, "low": low, "high": high} | group.sentiments

        def quoted(quote: Quote) -> dict[str, Any]:
            rating = {} if quote.rating is None else {"sentiment": quote.rating}
            return {
                "row": quote.row,
                "probability": quote.probability,
                **rating,
                "text": quote.text,
            }

        answer = {
            "by": list(map(str, self.asked)),
            "corrected": bool(self.whole.checked),
            "checked": self.whole.checked,
            "unscored": self.tally.unscored,
            "unserved_languages": dict(self.tally.unserved.most_common()),
            "overall": shown(self.whole),
            "groups": [shown(group) for group in self.groups],
            "borrowed": [named(g) for g in self.groups if g.estimate.method == "borrowed"],
            "false_praise": {
                "rows": self.whole.false_praise,
                "groups": [{"group": named(g), "rows": g.false_praise} for g in self.groups],
                "examples": list(map(quoted, self.tally.false_praise)),
            },
            "themes": [
                {"name": theme.name, "rows": theme.rows, "flagged": theme.flagged}
                | {"trend": self.trend_of(theme), "periods": self.periods_of(theme)}
                | {"examples": theme.examples}
                for theme in self.themes.found
            ],
        }
        if self.ratings:
            answer["sentiment"] = {
                "positive_above": self.ratings.positive_above,
                "groups": [
                    {"group": named(g), "mean": g.rating, "mean_without": g.rating_without}
                    | {"shift": g.shift, "sarcastic_positives": g.rated_praise}
                    for g in self.groups
                ],
                "sarcastic_positives": list(map(quoted, self.tally.rated_praise)),
            }
        return answer


def _for_shares(sums: Sums) -> shares.Sums:
    return shares.Sums(*(sums[name] for name in shares.Sums._fields))


def _natural(values: Values) -> list[tuple[int, str]]:
    """9 before 10."""
    return [(len(value) if value.isdecimal() else 99, value) for value in values]
