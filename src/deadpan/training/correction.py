"""Fits the steps that `adapt` adds to a detector: a calibration, with or without a head."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deadpan.outputs import SARCASM, TEXT_VECTOR
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Step
from deadpan.steps.calibration import Calibration, fit_logistic
from deadpan.steps.head import Head

# How hard each weight is pulled towards no change. A head's features have a total variance of 1.
_SLOPE_PULL, _OFFSET_PULL = 4.0, 0.5
HEAD_PULLS = (1.0, 0.3, 0.1)  # the strongest first
_FEWEST_TO_TELL = 10  # rows
_LEAST_SLOPE = 0.05  # so that a few odd labels can never turn the ranking round


class Readings(NamedTuple):
    """What a detector made of each labelled row."""

    log_odds: np.ndarray
    means: np.ndarray  # [rows, width] of the text's vectors
    labels: np.ndarray

    def take(self, rows: np.ndarray) -> Readings:
        return Readings(*(part[rows] for part in self))


def clearly_lower(losses: np.ndarray, others: np.ndarray) -> bool:
    """Whether the mean loss falls by more than the standard error of that gain."""
    gains = others - losses
    return len(gains) >= _FEWEST_TO_TELL and bool(
        gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains))
    )


def fit_correction(
    readings: Readings, head_pull: float | None, base_rate: float = 0.5
) -> list[Step]:
    """With None for `head_pull`, it only calibrates."""
    log_odds, means, labels = readings
    means = means[:, :0] if head_pull is None else means
    middle, centre = log_odds.mean(), means.mean(axis=0)
    spread = np.sqrt(means.var(axis=0).sum()) or 1.0
    features = np.column_stack([log_odds - middle, np.ones(len(labels)), (means - centre) / spread])
    pulls = np.array([_SLOPE_PULL, _OFFSET_PULL, *[head_pull] * means.shape[1]])
    change, offset, *rest = fit_logistic(features, labels, log_odds, pulls)
    change, weights = max(change, _LEAST_SLOPE - 1), np.array(rest) / spread
    offset -= change * middle + weights @ centre
    calibration = Calibration(slope=1 + change, offset=offset, base_rate=base_rate)
    if head_pull is None:
        return [calibration]
    return [Head(step="head", weights=[(weights / calibration.slope).tolist()]), calibration]


def corrected(readings: Readings, steps: Sequence[Step]) -> np.ndarray:
    """The log-odds that `steps` make of `readings`."""
    cases = [
        Case(Sample(), outputs={SARCASM: np.array([[log_odds]]), TEXT_VECTOR: mean[None]})
        for log_odds, mean in zip(readings.log_odds, readings.means, strict=True)
    ]
    for step in steps:
        step(cases, Kit())
    return np.array([case.outputs[SARCASM][0, 0] for case in cases])


def out_of_fold(readings: Readings, folds: np.ndarray, head_pull: float | None) -> np.ndarray:
    """Each row's log-odds from a correction that did not see it."""
    log_odds = readings.log_odds.copy()
    for fold in np.unique(folds):
        if (seen := folds != fold).any():
            steps = fit_correction(readings.take(seen), head_pull)
            log_odds[~seen] = corrected(readings.take(~seen), steps)
    return log_odds
