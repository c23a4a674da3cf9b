"""Whether a difference between two models can be told from noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_RESAMPLES = 10_000
_CELLS_AT_ONCE = 2_000_000


class Difference(NamedTuple):
    """In accuracy, as a fraction, with a 95% interval and a two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float | None]:
    """The sample deviation, which one value does not have."""
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None


def t_test(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Welch's two-sided p-value on the scores of several seeds: the noise of training.

    None where there is no spread to judge by.
    """
    from scipy.stats import ttest_ind_from_stats

    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        return None
    summaries = (*mean_and_deviation(first), len(first), *mean_and_deviation(second), len(second))
    return float(ttest_ind_from_stats(*summaries, equal_var=False).pvalue)


def paired_bootstrap(first: np.ndarray, second: np.ndarray, seed: int = 0) -> Difference:
    """`first` minus `second` over resamples of the test rows: the noise of the test set.

    Each is [rows] or [seeds, rows], and says whether the verdict on that row was right.
    """
    gains = np.atleast_2d(first).mean(axis=0) - np.atleast_2d(second).mean(axis=0)
    random, step = np.random.default_rng(seed), max(1, _CELLS_AT_ONCE // len(gains))
    means = np.concatenate(
        [
            random.choice(gains, (min(step, _RESAMPLES - done), len(gains))).mean(axis=1)
            for done in range(0, _RESAMPLES, step)
        ]
    ).round(12)  # so that a tie is exactly zero
    low, high = np.percentile(means, [2.5, 97.5])
    return Difference(float(gains.mean()), float(low), float(high), bootstrap_p(means))


def bootstrap_p(gaps: np.ndarray) -> float:
    """The two-sided p-value of a difference, from its value on each resample."""
    gaps = gaps[~np.isnan(gaps)].round(12)
    tail = (1 + min((gaps <= 0).sum(), (gaps >= 0).sum())) / (1 + len(gaps))
    return min(1.0, 2 * float(tail))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, raised so that each allows for there being several (Holm 1979)."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)].tolist()
