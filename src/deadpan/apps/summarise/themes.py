"""What the sarcastic and the negative rows are about."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log, sqrt

from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.apps.summarise.clusters import Topics
from deadpan.apps.summarise.grouping import Key
from deadpan.apps.summarise.terms import terms_of
from deadpan.io.prose import mended
from deadpan.predictor import chunked

MOST = 8
_FITTED_ON, _FEWEST_ROWS = 3000, 3
_EXAMPLES, _LONGEST_EXAMPLE, _WORDS_IN_A_NAME = 3, 300, 3
_LEAST_NAMED = 0.3  # where fewer of its rows have a word of its name, it is a heap and no theme
_BEYOND_CHANCE = 2.5  # standard errors; several themes are looked at, so 2 would often be luck


@dataclass
class Theme:
    name: str
    examples: list[str]
    rows: int = 0
    flagged: int = 0
    days: Counter[str] = field(default_factory=Counter)

    def trend(self, rows_by_day: Mapping[str, int]) -> str | None:
        """Whether its share of all rows is "rising", "falling" or "steady" over the days."""
        days = sorted(filter(None, rows_by_day))
        total, own = sum(rows_by_day[d] for d in days), sum(self.days[d] for d in days)
        if len(days) < 2 or not 0 < own < total:
            return None
        # Cochran and Armitage's test, on each day's rank so that a stray date has no pull.
        before, lean, spread = 0, 0.0, 0.0
        for day in days:
            rank = before + rows_by_day[day] / 2 - total / 2
            lean, spread = lean + rank * self.days[day], spread + rank**2 * rows_by_day[day]
            before += rows_by_day[day]
        errors = lean / sqrt(own / total * (1 - own / total) * spread)
        return "steady" if abs(errors) < _BEYOND_CHANCE else "rising" if errors > 0 else "falling"


class Themes:
    """Fitted on a sample of the unhappy rows, and then counted over them all."""

    def __init__(self, scored: Scored, when: Key | None, most: int = MOST) -> None:
        self._scored, draw = scored, random.Random(0)
        unhappy = ((draw.random(), scored.words(row)) for row in scored if _is_unhappy(row))
        sample = heapq.nsmallest(_FITTED_ON, unhappy) if most and scored.roles else []
        texts = list(dict.fromkeys(text for _, text in sample))
        self._topics = Topics([*map(terms_of, texts)], most)
        self._themes = _described(self._topics, texts) if len(self._topics) else {}
        self.unsorted = 0  # unhappy rows that fit no theme
        for row, theme in self.of(filter(_is_unhappy, scored) if self._themes else ()):
            if theme:
                theme.rows, theme.flagged = theme.rows + 1, theme.flagged + row.flagged
                theme.days[when.of(row) if when else ""] += 1
            self.unsorted += theme is None
        self.found = sorted(self._themes.values(), key=lambda theme: -theme.rows)

    def of(self, rows: Iterable[ScoredRow]) -> Iterator[tuple[ScoredRow, Theme | None]]:
        for chunk in chunked(rows):
            unhappy = [row for row in chunk if self._themes and _is_unhappy(row)]
            terms = [terms_of(self._scored.words(row)) for row in unhappy]
            topics = self._topics.sort(terms)[0].tolist() if terms else []
            own = {row.place: topic for row, topic in zip(unhappy, topics, strict=True)}
            yield from ((row, self._themes.get(own.get(row.place, -1))) for row in chunk)


def _is_unhappy(row: ScoredRow) -> bool:
    return row.flagged or row.sentiment == "negative"


def _described(topics: Topics, texts: Sequence[str]) -> dict[int, Theme]:
    terms = [*map(terms_of, texts)]
    sorted_into, likeness = topics.sort(terms)
    everywhere = Counter(stem for each in terms for stem in each)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for stem, word in (pair for each in terms for pair in each.items()):
        spellings[stem][word] += 1

    def theme(own: list[int]) -> Theme | None:
        counts = Counter(stem for place in own for stem in terms[place])
        weights = {
            s: n * log(n / len(own) / (everywhere[s] / len(texts))) for s, n in counts.items()
        }
        stems = heapq.nlargest(_WORDS_IN_A_NAME, weights, key=weights.__getitem__)

        named = {place for place in own if any(stem in terms[place] for stem in stems)}
        if len(named) < max(_FEWEST_ROWS, _LEAST_NAMED * len(own)):
            return None

        def fitness(place: int) -> tuple[bool, bool, float]:
            return place in named, len(texts[place]) <= _LONGEST_EXAMPLE, float(likeness[place])

        name = ", ".join(spellings[stem].most_common(1)[0][0] for stem in stems)
        return Theme(name, [mended(texts[p]) for p in heapq.nlargest(_EXAMPLES, own, key=fitness)])

    members = {t: (sorted_into == t).nonzero()[0].tolist() for t in range(len(topics))}
    return {topic: found for topic, own in members.items() if (found := theme(own))}
