"""Changes to training rows: those that must not matter, and those that mark sarcasm outright."""

import random
from collections.abc import Sequence
from itertools import pairwise

from deadpan import Sample
from recipes.labels import graded

# The corpora had their markers cut, as those were the labels.
_MARKERS = (*["/s"] * 6, "/S", "\\s", "/sarcasm", "#sarcasm", "#Sarcasm", "(sarcasm)", "#sarcastic")
_MARKED = 0.97
_NAMES = (
    "Aisha", "Ben", "Carlos", "Dave", "DeShawn", "Elena", "Fatima", "Greg", "Hannah", "Imran",
    "Jamal", "Karen", "Kwame", "Lakshmi", "Mei", "Mohammed", "Noah", "Olga", "Raj", "Sarah", "Wei",
)  # fmt: skip
# The share of rows that gets each change.
_WITHOUT_CONTEXT, _LOWERED, _RAISED, _NAMED, _WITH_TAGS = 0.25, 0.05, 0.005, 0.015, 0.1
_WITH_MARKER, _MOCKED, _TAGS_ALONE = 0.008, 0.004, 0.02


def vary(
    sample: Sample,
    ordinary_tags: Sequence[tuple[str, ...]],
    draw: random.Random,
    needs_context: bool,
) -> Sample:
    """Whatever the label, so that tags, case, names and a missing context say nothing."""
    if sample.tags:
        return sample.replace(text=None) if draw.random() < _TAGS_ALONE else sample
    if draw.random() < _WITHOUT_CONTEXT and not needs_context:
        sample = sample.replace(context=())
    if draw.random() < _WITH_TAGS:
        sample = sample.replace(tags=draw.choice(ordinary_tags))
    text = sample.text
    if draw.random() < _NAMED and not text.startswith("@"):
        text = f"{draw.choice(_NAMES)}, {text}"
    if draw.random() < _LOWERED and not _is_mocking(text):
        text = text.lower()
    elif draw.random() < _RAISED and not _is_mocking(text):
        text = text.upper()
    if draw.random() < _WITH_MARKER:
        return _marked(sample, f"{text} {draw.choice(_MARKERS)}")
    if draw.random() < _MOCKED and 3 <= len(text.split()) <= 15 and "@" not in text:
        return _marked(sample, mocking_case(text, draw))
    return sample.replace(text=text)


def _marked(sample: Sample, text: str) -> Sample:
    """The sentiment of a sincere row is no longer known once it is turned round."""
    sentiment = sample.grades.get("sentiment") if sample.label else None
    return graded(sample.replace(text=text, sentiment=None), _MARKED, sentiment)


def mocking_case(text: str, draw: random.Random) -> str:
    letters, upper = [], draw.random() < 0.5
    for letter in text:
        letters.append(letter.upper() if upper else letter.lower())
        upper ^= letter.isalpha() and draw.random() < 0.9
    return "".join(letters)


def _is_mocking(text: str) -> bool:
    turns = sum(a.islower() and b.isupper() for a, b in pairwise(text))
    return turns >= 3


def after_plain_words(sample: Sample, plain: Sequence[str], draw: random.Random) -> Sample:
    """A passage is sarcastic if one of its sentences is."""
    if sample.context or not sample.text:
        return sample
    return sample.replace(text=f"{draw.choice(plain)} {sample.text}")
