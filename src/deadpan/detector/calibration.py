"""From a model's log-odds to a probability that can be trusted."""

from __future__ import annotations

import math

import numpy as np
from pydantic import Field

from deadpan.config import Settings
from deadpan.errors import InputError


class Calibration(Settings):
    slope: float = Field(1.0, gt=0)
    offset: float = 0.0
    # The share of sarcasm in the data that it was fitted on.
    base_rate: float = Field(0.5, gt=0, lt=1)

    def probabilities(self, margins: np.ndarray) -> np.ndarray:
        return sigmoid(self.slope * np.asarray(margins, dtype=np.float64) + self.offset)

    def at_base_rate(self, base_rate: float) -> Calibration:
        """Bayes' rule for data in which the share of sarcasm is `base_rate`."""
        if not 0 < base_rate < 1:
            raise InputError(
                f"the base rate must lie between 0 and 1, as 0.05 does, not {base_rate}"
            )
        shift = _logit(base_rate) - _logit(self.base_rate)
        return Calibration(slope=self.slope, offset=self.offset + shift, base_rate=base_rate)


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -values))


def _logit(probability: float) -> float:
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
    from scipy.optimize import minimize

    margins = np.asarray(margins, dtype=np.float64)

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, offset = parameters
        logits = slope * margins + offset + (0 if priors is None else priors)
        errors = sigmoid(logits) - labels
        entropy = np.sum(np.logaddexp(0, logits) - labels * logits)
        gradient = np.array([errors @ margins + slope - 1, errors.sum() + offset])
        return entropy + ((slope - 1) ** 2 + offset**2) / 2, gradient

    bounds = [(0.01, None), (None, None) if method == "platt" else (0, 0)]
    slope, offset = minimize(cost, [1.0, 0.0], jac=True, bounds=bounds).x
    base_rate = share_of_sarcasm(labels) if priors is None else 0.5
    return Calibration(slope=slope, offset=offset, base_rate=base_rate)
