"""A user's own column of sentiment: stars, a score or a word, on whatever scale it has."""

import re
from functools import lru_cache
from itertools import islice
from math import inf, isfinite
from typing import Any

import numpy as np

from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.errors import InputError
from deadpan.io.cells import parse_number
from deadpan.io.tables.base import cell_text

_WORDS = {"positive": 1, "pos": 1, "neutral": 0, "neu": 0, "mixed": 0, "negative": -1, "neg": -1}
_NUMBER = re.compile(
    r"([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(?:stars?|/\s*\d+|out of \d+(?: stars)?)?"
)
_NO_ANSWER = ("na", "n/a", "null", "none", "nan")
_CODES_FOR_NO_ANSWER = (-1, -9, -99, -999, 98, 99, 999, 9999)
_MIDDLES = {1: 0.5, 5: 3.0, 10: 6.0, 100: 60.0, inf: 60.0}  # by the top of the scale
_STRAYS, _LOOKED_AT = 0.01, 100_000


class Ratings:
    """The scale is that of nearly all values. One that is off it counts as no rating."""

    def __init__(self, scored: Scored, column: str) -> None:
        self._scored, self.column = scored, scored.column(column, "`sentiment`")
        given = (scored.value(row, self.column, _rating) for row in scored)
        values = np.array([*islice((each for each in given if each is not None), _LOOKED_AT)])
        plain = np.sort(values[~np.isin(values, _CODES_FOR_NO_ANSWER)])
        strays = int(_STRAYS * len(plain))
        low, high = plain[[strays, -1 - strays]] if len(plain) else (0, 0)
        of_three_steps = -1 in values and high < 3 and bool(np.all(plain == plain.round()))
        self.highest = next(top for top in _MIDDLES if top >= max(high, -low))
        signed = low < 0 or of_three_steps
        self.lowest = -self.highest if signed else 0
        self.positive_above = 0.0 if signed else _MIDDLES[self.highest]

    def given(self, row: ScoredRow) -> float | None:
        return self._scored.value(row, self.column, _rating)

    def of(self, row: ScoredRow) -> float | None:
        value = self.given(row)
        return value if value is not None and self.lowest <= value <= self.highest else None


def _rating(cell: Any) -> float | None:
    return _parsed(cell_text(cell).strip().casefold())


@lru_cache(256)
def _parsed(word: str) -> float | None:
    if word in _WORDS:
        return _WORDS[word]
    if (match := _NUMBER.fullmatch(word)) and isfinite(value := parse_number(match[1])):
        return value
    if word in _NO_ANSWER:
        return None
    raise InputError(
        f"{word[:40]!r} is no sentiment; give a number, or positive, neutral or negative"
    )
