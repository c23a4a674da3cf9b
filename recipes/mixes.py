"""Draws a stage's training rows from the corpora, and takes the shortcuts out of them."""

import random
import re
from collections.abc import Mapping
from pathlib import Path

from deadpan import Sample
from deadpan.data.dataset import Dataset
from deadpan.data.normalise import normalise
from recipes import corpora

_VALID_ROWS = 150  # of each corpus; they only watch the run
# The shares of rows that lose their context, lose their case, and borrow a picture's tags.
_WITHOUT_CONTEXT, _LOWERED, _WITH_TAGS = 0.25, 0.05, 0.1
_TRAILING_HASHTAGS = re.compile(r"(?:\s*#\w+)+\s*$")


def mix(data: Path, rows: Mapping[str, int], seed: int) -> Dataset:
    """`rows` says how many to draw from each source. More than it has repeats it."""
    draw = random.Random(seed)
    held_out = {
        normalise(sample.text or "")
        for name in corpora.MEASURED
        for part in ("valid", "test")
        for sample in corpora.read(data, name, part)
    } | {""}
    ordinary = [post.tags for post in corpora.read(data, "mmsd2", "train") if not post.label]
    train = []
    for name, count in rows.items():
        source = [s for s in corpora.read(data, name, "train") if normalise(s.text) not in held_out]
        whole, rest = divmod(count, len(source))
        train += [_vary(s, ordinary, draw) for s in whole * source + draw.sample(source, rest)]
    valid = [
        sample
        for name in ("figlang-reddit", "sarc", "epic", "isarcasm")
        for sample in corpora.read(data, name, "valid")[:_VALID_ROWS]
    ]
    return Dataset(", ".join(rows), {"train": train, "valid": valid})


def _vary(sample: Sample, ordinary_tags: list[tuple[str, ...]], draw: random.Random) -> Sample:
    """Whatever the label, so that tags, lower case and a missing context say nothing by themselves."""
    if draw.random() < _WITHOUT_CONTEXT:
        sample = sample.replace(context=())
    if draw.random() < _LOWERED:
        sample = sample.replace(text=sample.text.lower())
    if not sample.tags and draw.random() < _WITH_TAGS:
        sample = sample.replace(tags=draw.choice(ordinary_tags))
    # Where a hashtag gave the label, those beside it are a habit of the people who tag.
    if sample.group in ("ptacek", "ghosh", "bamman", "figlang-twitter") and draw.random() < 0.5:
        sample = sample.replace(text=_TRAILING_HASHTAGS.sub("", sample.text) or sample.text)
    return sample
