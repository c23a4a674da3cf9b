"""From a model's log-odds to a probability that can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from deadpan.errors import InputError
from deadpan.outputs import SARCASM
from deadpan.steps.base import Case, Kit, Step

_LEAST_SLOPE = 0.01
_MOST_STEPS = 100


class Calibration(Step):
    step: str = "calibration"
    slope: float = Field(1.0, gt=0)
    offset: float = 0.0
    # The share of sarcasm in the data that it was fitted on.
    base_rate: float = Field(0.5, gt=0, lt=1)

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in cases:
            case.outputs[SARCASM] = self.slope * case.outputs[SARCASM] + self.offset
            case.base_rate = self.base_rate

    def probabilities(self, margins: np.ndarray) -> np.ndarray:
        return sigmoid(self.slope * np.asarray(margins, dtype=np.float64) + self.offset)

    def at_base_rate(self, base_rate: float) -> Calibration:
        """Bayes' rule for data in which the share of sarcasm is `base_rate`."""
        check_base_rate(base_rate)
        shift = logit(base_rate) - logit(self.base_rate)
        return Calibration(slope=self.slope, offset=self.offset + shift, base_rate=base_rate)


def check_base_rate(base_rate: float | None) -> float | None:
    if base_rate is not None and not 0 < base_rate < 1:
        raise InputError(f"the base rate must lie between 0 and 1, as 0.05 does, not {base_rate}")
    return base_rate


def check_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"the threshold must lie between 0 and 1, not {threshold}")
    return threshold


def chance(log_odds: float) -> float:
    """`sigmoid` of one number, without NumPy's cost for a call."""
    odds = math.exp(-abs(log_odds))
    return (1 if log_odds >= 0 else odds) / (1 + odds)


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -values))


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def share_of_sarcasm(labels: np.ndarray) -> float:
    return float(np.clip(np.mean(labels), 0.001, 0.999))


def fit_calibration(
    margins: np.ndarray,
    labels: np.ndarray,
    method: str = "platt",
    priors: np.ndarray | None = None,
) -> Calibration:
    """Platt scaling, or a temperature alone. `labels` may be probabilities to imitate.

    A weak pull towards no change keeps a handful of validation samples from doing harm. `priors`
    are log-odds known for each sample beforehand; the result is then that for even odds.
    """
    margins = np.asarray(margins, dtype=np.float64)
    known = np.zeros_like(margins) if priors is None else priors
    # Without an offset to fit, its column is zero, and the pull holds it at zero.
    constant = np.full_like(margins, method == "platt")
    change, offset = fit_logistic(np.column_stack([margins, constant]), labels, known + margins)
    if (slope := 1 + change) < _LEAST_SLOPE:
        slope = _LEAST_SLOPE
        (offset,) = fit_logistic(constant[:, None], labels, known + slope * margins)
    base_rate = share_of_sarcasm(labels) if priors is None else 0.5
    return Calibration(slope=slope, offset=offset, base_rate=base_rate)


def fit_logistic(
    features: np.ndarray, labels: np.ndarray, start: np.ndarray, pull: float | np.ndarray = 1.0
) -> np.ndarray:
    """The weights w with the least log loss of `start + features @ w`, plus `pull` · w² / 2.

    By Newton's method, since scikit-learn takes no starting log-odds, and the plain install has
    neither it nor SciPy.
    """
    weights = np.zeros(features.shape[1])
    pulls = np.broadcast_to(pull, weights.shape)

    def cost(trial: np.ndarray) -> float:
        logits = start + features @ trial
        return float(np.sum(np.logaddexp(0, logits) - labels * logits) + pulls @ trial**2 / 2)

    for _ in range(_MOST_STEPS):
        found = sigmoid(start + features @ weights)
        gradient = features.T @ (found - labels) + pulls * weights
        curvature = (features.T * (found * (1 - found))) @ features + np.diag(pulls)
        step, before = np.linalg.solve(curvature, gradient), cost(weights)
        while cost(weights - step) > before + 1e-9:
            step /= 2
        weights -= step
        if np.abs(step).max() < 1e-7:
            break
    return weights
