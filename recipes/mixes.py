"""Draws a stage's training rows from the corpora, and takes the shortcuts out of them."""

import random
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from deadpan import Sample
from deadpan.config import PassageConfig
from deadpan.data.labelled import Dataset
from deadpan.data.normalise import normalise
from deadpan.detector.passages import split_text
from recipes import corpora

# These only watch a run: each is one epoch long.
_VALID_ROWS = 50
_VALIDATED_ON = ("figlang-reddit", "sarc", "csc", "epic", "isarcasm", "mmsd2")
# The shares of rows that lose their context, and their case.
_WITHOUT_CONTEXT, _LOWERED = 0.25, 0.05
_TRAILING_HASHTAGS = re.compile(r"(?:\s*#\w+)+\s*$")


def mix(
    data: Path,
    rows: Mapping[str, int],
    seed: int,
    passages: PassageConfig | None,
    after_plain_words: float = 0,
    with_tags: float = 0.1,
) -> Dataset:
    """`rows` says how many to draw from each source. More than it has repeats it.

    With `passages`, a long text gives one row for each, as the detector will meet them.
    `after_plain_words` is the share of rows that get a sentence of office mail in front, and
    `with_tags` the share that borrow an ordinary picture's tags.
    """
    draw = random.Random(seed)
    ordinary = [post.tags for post in corpora.read(data, "mmsd2", "train") if not post.label]
    train = []
    for name, count in rows.items():
        source = training_rows(data, name)
        if passages:
            source = [s.replace(text=p) for s in source for p in split_text(s.text, passages, bool)]
        whole, rest = divmod(count, len(source))
        drawn = whole * source + draw.sample(source, rest)
        train += [_vary(sample, ordinary, with_tags, draw) for sample in drawn]
    if after_plain_words:
        mail = corpora.read(data, "plain-email", "train")
        plain = [s for each in mail for s in corpora.SENTENCE_END.split(each.text) if len(s) < 120]
        train = [_after_plain_words(s, plain, after_plain_words, draw) for s in train]
    valid = [
        sample
        for name in _VALIDATED_ON
        for found in [corpora.read(data, name, "valid")]
        for sample in draw.sample(found, min(_VALID_ROWS, len(found)))
    ]
    return Dataset(", ".join(rows), {"train": train, "valid": valid})


def training_rows(data: Path, name: str) -> list[Sample]:
    """Less those with no words, and those whose text is in any validation or test part."""
    return [
        s for s in corpora.read(data, name, "train") if normalise(s.text) not in _held_out(data)
    ]


@cache
def _held_out(data: Path) -> set[str]:
    names = (name for name in corpora.MEASURED if name != corpora.PRAISE)
    parts = (corpora.read(data, name, part) for name in names for part in ("valid", "test"))
    return {normalise(sample.text or "") for part in parts for sample in part} | {""}


def _after_plain_words(
    sample: Sample, plain: list[str], share: float, draw: random.Random
) -> Sample:
    """A passage is sarcastic if one of its sentences is."""
    if sample.context or draw.random() >= share:
        return sample
    return sample.replace(text=f"{draw.choice(plain)} {sample.text}")


def _vary(
    sample: Sample, ordinary_tags: list[tuple[str, ...]], with_tags: float, draw: random.Random
) -> Sample:
    """Whatever the label, so that tags, lower case and a missing context say nothing."""
    if draw.random() < _WITHOUT_CONTEXT:
        sample = sample.replace(context=())
    if draw.random() < _LOWERED:
        sample = sample.replace(text=sample.text.lower())
    if not sample.tags and draw.random() < with_tags:
        sample = sample.replace(tags=draw.choice(ordinary_tags))
    # Where a hashtag gave the label, those beside it are a habit of the people who tag.
    if sample.group in ("ptacek", "ghosh", "bamman", "figlang-twitter") and draw.random() < 0.5:
        sample = sample.replace(text=_TRAILING_HASHTAGS.sub("", sample.text) or sample.text)
    return sample
