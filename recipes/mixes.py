"""Draws a stage's training rows from the pools."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from deadpan import Sample
from deadpan.data.labelled import Dataset
from deadpan.outputs import CLASSES
from recipes import corpora, variations
from recipes.pools import WHOLE, Unit, pool
from recipes.swapping import swap_groups

# These only watch a run.
_VALID_ROWS = 100
_VALIDATED_ON = ("figlang-reddit", "sarc", "csc", "epic", "isarcasm", "mmsd2")
_AFTER_PLAIN_WORDS = 0.03

Wanted = int | Sequence[int] | str  # a count, a slice as [start, stop], "all" or "3 times"


def mix(
    data: Path, rows: Mapping[str, Wanted], seed: int, most: int | None = None, swapped: float = 0
) -> Dataset:
    """A pair of twins counts as one row. In the share `swapped`, groups of people change."""
    draw = random.Random(seed)
    ordinary = [post.tags for post in corpora.read(data, "mmsd2", "train") if not post.label]
    mail = corpora.read(data, "plain-email", "train")
    plain = [s for each in mail for s in corpora.SENTENCE_END.split(each.text) if len(s) < 120]
    train = []
    for name, wanted in rows.items():
        for sample in (side for unit in _take(pool(data, name), wanted)[:most] for side in unit):
            if not any(map(sample.target, CLASSES)):  # a passage of a long row
                continue
            varied = variations.vary(
                sample.replace(image=None), ordinary, draw, name.startswith(("twins/", "taught/"))
            )
            if swapped and draw.random() < swapped:
                varied = swap_groups(varied, draw)
            buried = draw.random() < _AFTER_PLAIN_WORDS
            train.append(variations.after_plain_words(varied, plain, draw) if buried else varied)
    valid = [
        sample.replace(image=None)
        for name in _VALIDATED_ON
        for found in [corpora.read(data, name, "valid")]
        for sample in random.Random(0).sample(found, min(most or _VALID_ROWS, len(found)))
    ]
    return Dataset(", ".join(rows), {"train": train, "valid": valid})


def drawn(data: Path, rows: Mapping[str, Wanted], most: int | None = None) -> list[Sample]:
    """The rows of a mix as the corpora have them, before they are cut or varied."""
    sides = (
        s
        for name, wanted in rows.items()
        for unit in _take(pool(data, name), wanted)[:most]
        for s in unit
    )
    return [side.extra.get(WHOLE, side) for side in sides]


def _take(units: list[Unit], wanted: Wanted) -> list[Unit]:
    if wanted == "all" or not units:
        return units
    if isinstance(wanted, str):
        return units * int(wanted.removesuffix(" times"))
    start, stop = (0, wanted) if isinstance(wanted, int) else wanted
    return [units[index % len(units)] for index in range(start, stop)]
