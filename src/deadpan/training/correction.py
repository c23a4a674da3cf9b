"""A linear correction of a detector's log-odds: a new calibration, with or without a head."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from deadpan.detector.calibration import Calibration, fit_logistic
from deadpan.detector.detector import Detector
from deadpan.detector.storage import Head

# How hard each weight is pulled towards no change. A head's features have a total variance of 1.
_SLOPE_PULL, _OFFSET_PULL = 4.0, 0.5
HEAD_PULLS = (1.0, 0.3, 0.1)
_LEAST_SLOPE = 0.05  # so that a few odd labels can never turn the ranking round


class Readings(NamedTuple):
    """What a detector made of each labelled row."""

    log_odds: np.ndarray
    means: np.ndarray  # [rows, width] of the text's vectors
    labels: np.ndarray

    def take(self, rows: np.ndarray) -> Readings:
        return Readings(*(part[rows] for part in self))


class Correction(NamedTuple):
    slope: float
    offset: float
    weights: np.ndarray | None

    @classmethod
    def fit(cls, readings: Readings, head_pull: float | None) -> Self:
        """With None for `head_pull`, it only calibrates."""
        log_odds, means, labels = readings
        means = means[:, :0] if head_pull is None else means
        middle, centre = log_odds.mean(), means.mean(axis=0)
        spread = np.sqrt(means.var(axis=0).sum()) or 1.0
        features = np.column_stack(
            [log_odds - middle, np.ones(len(labels)), (means - centre) / spread]
        )
        pulls = np.array([_SLOPE_PULL, _OFFSET_PULL, *[head_pull] * means.shape[1]])
        change, offset, *rest = fit_logistic(features, labels, log_odds, pulls)
        change, weights = max(change, _LEAST_SLOPE - 1), np.array(rest) / spread
        offset -= change * middle + weights @ centre
        return cls(1 + change, offset, None if head_pull is None else weights)

    def __call__(self, readings: Readings) -> np.ndarray:
        head = 0 if self.weights is None else readings.means @ self.weights
        return self.slope * readings.log_odds + self.offset + head

    def applied_to(self, detector: Detector, base_rate: float) -> dict[str, Any]:
        """The fields of its manifest with which `detector` gives the corrected log-odds."""
        before, head = detector.calibration, detector.manifest.head
        slope, offset = self.slope * before.slope, self.slope * before.offset + self.offset
        if self.weights is not None:
            head = Head(weights=(self.weights / slope + (head.weights if head else 0)).tolist())
        calibration = Calibration(slope=slope, offset=offset, base_rate=base_rate)
        return {"calibration": calibration, "head": head}


def out_of_fold(readings: Readings, folds: np.ndarray, head_pull: float | None) -> np.ndarray:
    """Each row's log-odds from a correction that did not see it."""
    log_odds = readings.log_odds.copy()
    for fold in np.unique(folds):
        if (seen := folds != fold).any():
            log_odds[~seen] = Correction.fit(readings.take(seen), head_pull)(readings.take(~seen))
    return log_odds
