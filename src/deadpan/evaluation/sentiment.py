"""How well a detector tells what the writers really feel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deadpan.evaluation.metrics import interval_of
from deadpan.outputs import CLASSES

_RESAMPLES = 1000


def sentiment_scores(labels: Sequence[str], found: Sequence[str]) -> dict[str, Any]:
    """Accuracy, macro recall and macro F1 with 95% intervals, and the table of confusions."""
    names = CLASSES["sentiment"]
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, ([*map(names.index, labels)], [*map(names.index, found)]), 1)
    drawn = np.random.default_rng(0).multinomial(
        len(labels), counts.ravel() / len(labels), _RESAMPLES
    )
    values, resampled = _scores(counts[None]), _scores(drawn.reshape(-1, *counts.shape))
    return {
        "samples": len(labels),
        **{name: float(value[0]) for name, value in values.items()},
        "intervals": {name: interval_of(each) for name, each in resampled.items()},
        "confusions": {
            n: dict(zip(names, row, strict=True))
            for n, row in zip(names, counts.tolist(), strict=True)
        },
    }


def _scores(counts: np.ndarray) -> dict[str, np.ndarray]:
    """`counts` is [tables, true class, found class]. The means are over the classes that occur."""
    right, true, found = counts.diagonal(0, 1, 2), counts.sum(axis=2), counts.sum(axis=1)
    occurring = (true > 0).sum(axis=1)
    return {
        "accuracy": right.sum(axis=1) / true.sum(axis=1),
        "macro_recall": (right / np.maximum(true, 1)).sum(axis=1) / occurring,
        "macro_f1": (2 * right / np.maximum(true + found, 1)).sum(axis=1) / occurring,
    }
