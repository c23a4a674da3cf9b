"""The rows to ask about: a random draw for the shares, and those that teach a detector most."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from deadpan.apps.review.scored import Scored, ScoredRow

_AT_ONCE = 4096
# A draw ends where its labels do. A row that was passed over here and there does not end it.
_BLANKS_AT_THE_END, _MOST_BLANK = 3, 0.1


def random_draw(scored: Scored, count: int, seed: int = 0) -> list[int]:
    """Places of rows that have a verdict. Any start of it is a random draw, and the smaller one."""
    places = (row.place for row in scored if row.probability is not None)
    drawn = heapq.nsmallest(count, zip(_uniform(seed), places, strict=False))
    return [place for _, place in drawn]


def labelled_start(draw: Sequence[int], labels: Mapping[int, int]) -> dict[int, int]:
    """The labels that are those of the start of `draw`; none, if they are mostly of other rows."""
    found: dict[int, int] = {}
    length = blanks = 0
    for place in draw:
        if place in labels:
            found[place], length, blanks = labels[place], length + blanks + 1, 0
        elif (blanks := blanks + 1) == _BLANKS_AT_THE_END:
            break
    is_draw = 2 * len(found) > len(labels) and length - len(found) <= _MOST_BLANK * length + 1
    return found if is_draw else {}


def worth(probability: float) -> float:
    """How much a row's label would teach: its standard deviation, as the detector sees it."""
    return math.sqrt(max(probability * (1 - probability), 1e-9))


def most_telling(rows: Iterator[ScoredRow], count: int, seed: int = 0) -> list[ScoredRow]:
    """A draw in proportion to `worth`. The most doubtful rows alone are too alike to learn from."""
    keyed = (
        (-np.log1p(-chance) / worth(row.probability or 0), row.place, row)
        for chance, row in zip(_uniform([seed, 1]), rows, strict=False)
    )
    return [row for _, _, row in heapq.nsmallest(count, keyed)]


def _uniform(seed: int | Sequence[int]) -> Iterator[float]:
    random = np.random.default_rng(seed)
    while True:
        yield from random.random(_AT_ONCE).tolist()
