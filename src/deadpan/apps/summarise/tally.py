"""One pass over a scored table: sums for each group, and the rows that are worth showing."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from deadpan.apps.review.face_value import sounds_positive
from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.apps.score.results import ERROR, LANGUAGE, WARNING
from deadpan.apps.summarise.grouping import Key
from deadpan.apps.summarise.ratings import Ratings
from deadpan.errors import NO_VERDICT_REASONS, InputError

EXAMPLES, PRAISE_SHOWN = 3, 50

Values = tuple[str, ...]
Sums = dict[str, float]


class Quote(NamedTuple):
    probability: float
    row: int  # its place, from 1
    text: str
    rating: float | None


class Tally:
    """Memory grows with the count of groups, and not with that of rows."""

    def __init__(
        self,
        scored: Scored,
        keys: Sequence[Key],
        labels: Mapping[int, int],
        ratings: Ratings | None,
    ) -> None:
        """`labels` are those of a random draw, by place."""
        self.scored, self.keys, self.ratings = scored, keys, ratings
        self.examples: dict[Values, list[Quote]] = defaultdict(list)  # by the keys without dates
        self.false_praise: list[Quote] = []
        self.rated_praise: list[Quote] = []  # flagged, though the user's own column is positive
        self.unscored = self.doubtful = self.off_scale = 0
        self.unserved: Counter[str] = Counter()  # of the unscored rows, by language
        self._sums: dict[Values, Sums] = defaultdict(lambda: defaultdict(float))
        for row in scored:
            if row.probability is None:
                self._add_unscored(row)
            else:
                self._add(row, row.probability, labels.get(row.place))
        if not self._sums:
            raise InputError(f"{scored.table.name} has no row with a verdict")
        for quotes in (*self.examples.values(), self.false_praise, self.rated_praise):
            quotes.sort(key=lambda quote: (-quote.probability, quote.row))

    def by(self, places: Sequence[int], as_days: bool = False) -> dict[Values, Sums]:
        """The sums for each combination of the keys at `places`."""
        found: dict[Values, Sums] = defaultdict(lambda: defaultdict(float))
        for values, sums in self._sums.items():
            own = (values[p] if as_days else self.keys[p].named(values[p]) for p in places)
            total = found[tuple(own)]
            for name, value in sums.items():
                total[name] += value
        return found

    def is_false_praise(self, row: ScoredRow) -> bool:
        """Whether its words are positive and its meaning is not."""
        return (
            row.flagged and row.sentiment != "positive" and sounds_positive(self.scored.words(row))
        )

    def is_rated_praise(self, row: ScoredRow) -> bool:
        rating = self.ratings.of(row) if self.ratings and row.flagged else None
        return (
            self.ratings is not None and rating is not None and rating > self.ratings.positive_above
        )

    def _add_unscored(self, row: ScoredRow) -> None:
        self.unscored += 1
        if any(f"{reason}:" in str(row.cells.get(ERROR)) for reason in NO_VERDICT_REASONS):
            self.unserved[row.cells.get(LANGUAGE) or "unknown"] += 1

    def _add(self, row: ScoredRow, p: float, label: int | None) -> None:
        values = tuple([key.of(row) for key in self.keys])
        sums = self._sums[values]
        sums["rows"] += 1
        sums["p"] += p
        sums["p_squared"] += p * p
        if row.sentiment:
            sums[row.sentiment] += 1
        if label is not None:
            terms = {"checked": 1, "y": label, "checked_p": p, "checked_p_squared": p * p}
            for name, term in (terms | {"y_p": label * p, "y_p_squared": label * p * p}).items():
                sums[name] += term
        if (rating := self.ratings.of(row) if self.ratings else None) is not None:
            sums["rated"] += 1
            sums["rating"] += rating
        elif self.ratings:
            self.off_scale += self.ratings.given(row) is not None
        self.doubtful += (is_doubtful := bool(row.cells.get(WARNING)))
        if not row.flagged:
            return
        sums["flagged"] += 1
        quote = Quote(
            self.scored.shown_probability(row), row.place + 1, self.scored.words(row), rating
        )
        if not is_doubtful:
            plain = tuple(v for v, key in zip(values, self.keys, strict=True) if not key.period)
            _keep(self.examples[plain], quote, EXAMPLES)
        if self.is_false_praise(row):
            sums["false_praise"] += 1
            _keep(self.false_praise, quote, PRAISE_SHOWN)
        if self.is_rated_praise(row):
            sums["rated_praise"] += 1
            sums["rated_praise_rating"] += rating or 0
            _keep(self.rated_praise, quote, PRAISE_SHOWN)


def _keep(best: list[Quote], quote: Quote, count: int) -> None:
    """`best` is a heap of the most probable ones, each with words of its own."""
    if (len(best) < count or quote > best[0]) and all(quote.text != q.text for q in best):
        (heapq.heappush if len(best) < count else heapq.heapreplace)(best, quote)
