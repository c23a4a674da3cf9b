"""A group's share of sarcasm with a 95% interval, from sums over its rows."""

from math import sqrt
from typing import NamedTuple

_Z = 1.959964
_CHECKED_FOR_OWN_ESTIMATE, _CHECKED_OF_EACH_CLASS = 20, 5


class Sums(NamedTuple):
    """`p` is a row's probability and `y` its label. The `checked` rows are those with a label."""

    rows: float
    flagged: float
    p: float
    p_squared: float
    checked: float
    y: float
    checked_p: float
    checked_p_squared: float
    y_p: float
    y_p_squared: float


class Share(NamedTuple):
    share: float
    low: float
    high: float
    method: str  # "flagged", "checked" or "borrowed"


def estimate(group: Sums, whole: Sums) -> Share:
    """By the group's own checked rows where it has enough, or else by those of the `whole`."""
    if not whole.checked:
        return Share(*wilson(group.flagged / group.rows, group.rows), "flagged")
    if group.checked < _CHECKED_FOR_OWN_ESTIMATE and (borrowed := adjusted_count(group, whole)):
        return Share(*borrowed, "borrowed")
    if not group.checked:
        return Share(*wilson(group.flagged / group.rows, group.rows), "flagged")
    return Share(*prediction_powered(group, _weight(whole)), "checked")


def wilson(share: float, count: float) -> tuple[float, float, float]:
    """The share and Wilson's interval."""
    middle = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    reach = _Z * sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return share, max(min(middle - reach, share), 0.0), min(max(middle + reach, share), 1.0)


def prediction_powered(group: Sums, weight: float) -> tuple[float, float, float]:
    """The labels' mean, moved by how far the checked rows' probabilities lie from all rows'.

    This is PPI++ (Angelopoulos et al. 2023). Its variance becomes a count of rows for Wilson's
    interval, which unlike a normal one still covers where sarcasm is rare.
    """
    n, labelled = group.checked, group.y / group.checked
    share = _clip(labelled + weight * (group.p / group.rows - group.checked_p / n))
    of_labels, of_scores, shared = _checked_spread(group)
    if not of_labels:
        return wilson(share, n)
    of_errors = max(of_labels - 2 * weight * shared + weight**2 * of_scores, 0)
    variance = of_errors * (1 / n - 1 / group.rows) + of_labels / group.rows
    return wilson(share, of_labels / variance)


def adjusted_count(group: Sums, whole: Sums) -> tuple[float, float, float] | None:
    """Where the group's mean probability lies between that of sincere and of sarcastic rows.

    It assumes that the detector errs alike in every group. None if too few rows are checked.
    """
    sarcastic, sincere = whole.y, whole.checked - whole.y
    if min(sarcastic, sincere) < _CHECKED_OF_EACH_CLASS:
        return None
    high, high_spread = _mean_and_variance(sarcastic, whole.y_p, whole.y_p_squared)
    low, low_spread = _mean_and_variance(
        sincere, whole.checked_p - whole.y_p, whole.checked_p_squared - whole.y_p_squared
    )
    if high <= low:
        return None
    # A group beyond either mean lies at that end, and chance is reckoned from there.
    raw = _clip((group.p / group.rows - low) / (high - low))
    own_spread = _mean_and_variance(whole.rows, whole.p, whole.p_squared)[1]
    own_spread = max(own_spread, _mean_and_variance(group.rows, group.p, group.p_squared)[1])
    # Fieller's interval: every share at which the gap to the expected mean is within chance.
    shares = [step / 1000 for step in range(1001)]
    likely = [
        share
        for share in shares
        if ((raw - share) * (high - low)) ** 2
        <= _Z**2
        * (
            own_spread / group.rows
            + share**2 * high_spread / sarcastic
            + (1 - share) ** 2 * low_spread / sincere
        )
    ]
    return raw, min([raw, *likely]), max([raw, *likely])


def _weight(whole: Sums) -> float:
    """The slope of the label on the probability: 0 for a detector that tells nothing."""
    _, of_scores, shared = _checked_spread(whole)
    return min(max(shared / of_scores, 0), 2) if of_scores > 1e-12 else 0.0


def _checked_spread(sums: Sums) -> tuple[float, float, float]:
    """Of the checked rows: the variances of label and probability, and their covariance."""
    n = sums.checked
    covariance = (sums.y_p - sums.y * sums.checked_p / n) / max(n - 1, 1)
    of_scores = _mean_and_variance(n, sums.checked_p, sums.checked_p_squared)[1]
    return _mean_and_variance(n, sums.y, sums.y)[1], of_scores, covariance


def _mean_and_variance(count: float, total: float, squares: float) -> tuple[float, float]:
    return total / count, max(squares - total**2 / count, 0) / max(count - 1, 1)


def _clip(share: float) -> float:
    return min(max(share, 0.0), 1.0)
