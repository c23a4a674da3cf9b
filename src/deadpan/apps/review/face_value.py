"""What a text seems to say, to a word list that takes every word at its face value."""

import re
from functools import cache
from typing import Any

_READ = 1000  # characters
_POSITIVE = 0.05  # VADER's own bound
_WORD = re.compile(r"[a-z]+")


def sounds_positive(text: str) -> bool:
    """By VADER (Hutto and Gilbert 2014). Most texts have no word of praise, and skip its rules."""
    text, vader = text[:_READ], _vader()
    if text.isascii() and not any(vader.lexicon.get(w, 0) > 0 for w in _WORD.findall(text.lower())):
        return False
    return bool(vader.polarity_scores(text)["compound"] >= _POSITIVE)


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
