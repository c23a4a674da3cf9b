"""An evaluation cut by group, speaker and length, and its worst errors."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deadpan.evaluation.evaluate import Evaluation
from deadpan.evaluation.metrics import Metrics, compute_metrics
from deadpan.sample import Sample

_MOST_SLICES = 20
_LENGTHS = ((1, 5), (6, 10), (11, 15), (16, 20), (21, 30), (31, 50))
_NO_TEXT = "no text"
_LONGEST = f"over {_LENGTHS[-1][1]} words"
_LENGTH_NAMES = (_NO_TEXT, *(f"{low} to {high} words" for low, high in _LENGTHS), _LONGEST)


class Slice(NamedTuple):
    name: str
    size: int
    sarcastic: float  # the share
    metrics: Metrics

    @property
    def majority(self) -> float:
        """The accuracy of always giving the slice's commoner label."""
        return max(self.sarcastic, 1 - self.sarcastic)


def slice_scores(evaluation: Evaluation) -> dict[str, list[Slice]]:
    """By "group", "speaker" and "length", for those that the samples have."""
    found = {
        "group": _by_size(evaluation, lambda sample: sample.group),
        "speaker": _by_size(evaluation, lambda sample: sample.speaker),
    }
    if any(sample.has("text") for sample in evaluation.samples):
        rows = _rows_by(evaluation, _length_name)
        found["length"] = [_slice(evaluation, n, rows[n]) for n in _LENGTH_NAMES if n in rows]
    return {name: slices for name, slices in found.items() if slices}


def _length_name(sample: Sample) -> str:
    words = len((sample.text or "").split())
    return _LENGTH_NAMES[bool(words) + sum(words > high for _, high in _LENGTHS)]


def _rows_by(
    evaluation: Evaluation, key: Callable[[Sample], str | None]
) -> dict[str | None, list[int]]:
    rows = defaultdict(list)
    for row, sample in enumerate(evaluation.samples):
        rows[key(sample) or None].append(row)
    return rows


def _by_size(evaluation: Evaluation, key: Callable[[Sample], str | None]) -> list[Slice]:
    rows = _rows_by(evaluation, key)
    unnamed = rows.pop(None, [])
    if not rows:
        return []
    parts = sorted(rows.items(), key=lambda part: -len(part[1]))
    if len(rest := parts[_MOST_SLICES:]) > 1:
        parts[_MOST_SLICES:] = [(f"({len(rest):,} others)", [r for _, some in rest for r in some])]
    parts.append(("(not given)", unnamed))
    return [_slice(evaluation, str(name), members) for name, members in parts if members]


def _slice(evaluation: Evaluation, name: str, rows: list[int]) -> Slice:
    labels = evaluation.labels[rows]
    metrics = compute_metrics(labels, evaluation.probabilities[rows], evaluation.threshold)
    return Slice(name, len(rows), float(labels.mean()), metrics)


def confident_errors(evaluation: Evaluation, label: int, count: int) -> list[int]:
    """Rows of `label` that got the other verdict, the most confident first."""
    flagged = evaluation.probabilities >= evaluation.threshold
    wrong = np.flatnonzero((evaluation.labels == label) & (flagged != label))
    distance = np.abs(evaluation.probabilities[wrong] - label)
    return wrong[np.argsort(-distance, kind="stable")[:count]].tolist()
