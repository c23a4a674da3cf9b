"""Metrics as fractions. Each takes many resamples at once, which makes the bootstrap quick."""

import numpy as np

CALIBRATION_BINS = 10
_RESAMPLES = 1000
_CELLS_AT_ONCE = 2_000_000

Metrics = dict[str, float | None]


def compute_metrics(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5
) -> Metrics:
    """Accuracy; precision, recall and F1 of the sarcastic class, `macro_` and `weighted_`; `auc`
    (None with one class); and `calibration_error` over ten equal bins."""
    values = _weighted_metrics(labels, probabilities, threshold, np.ones((1, len(labels))))
    return {name: None if np.isnan(value[0]) else float(value[0]) for name, value in values.items()}


def bootstrap_intervals(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5, seed: int = 0
) -> dict[str, tuple[float, float] | None]:
    """95% percentile intervals over resamples of the rows."""
    resampled = resampled_metrics(labels, probabilities, threshold, seed)
    return {name: interval_of(values) for name, values in resampled.items()}


def resampled_metrics(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float = 0.5, seed: int = 0
) -> dict[str, np.ndarray]:
    """Each metric on each resample. One seed draws the same rows, so two detectors are paired."""
    random, count = np.random.default_rng(seed), len(labels)
    step = max(1, _CELLS_AT_ONCE // count)
    parts = []
    for done in range(0, _RESAMPLES, step):
        draws = random.integers(count, size=(min(step, _RESAMPLES - done), count))
        times_drawn = np.array([np.bincount(draw, minlength=count) for draw in draws], dtype=float)
        parts.append(_weighted_metrics(labels, probabilities, threshold, times_drawn))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def log_losses(labels: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Each row's cross-entropy."""
    return np.logaddexp(0, log_odds) - labels * log_odds


def with_intervals(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float
) -> dict[str, tuple[float, float, float] | None]:
    """The few metrics that compare two detectors, each with the ends of its 95% interval."""
    values = compute_metrics(labels, probabilities, threshold)
    intervals = bootstrap_intervals(labels, probabilities, threshold)
    losses = -np.log(np.maximum(np.where(labels == 1, probabilities, 1 - probabilities), 1e-15))
    mean, reach = float(losses.mean()), 1.96 * float(losses.std(ddof=1) / np.sqrt(len(losses)))
    values["log_loss"], intervals["log_loss"] = mean, (max(mean - reach, 0), mean + reach)
    values["average_precision"], intervals["average_precision"] = _ranged_average_precision(
        labels, probabilities
    )
    return {
        name: (value, *ends)
        if (value := values[name]) is not None and (ends := intervals[name])
        else None
        for name in (
            "auc",
            "average_precision",
            "log_loss",
            "precision",
            "recall",
            "f1",
            "accuracy",
        )
    }


def average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    """The mean of the precisions at each sarcastic row, from the top. NaN if there is none."""
    ranked = np.sort(-scores)
    flagged = np.searchsorted(ranked, own := np.sort(-scores[labels == 1]), "right")
    return float(np.mean(np.searchsorted(own, own, "right") / flagged)) if len(own) else np.nan


def _ranged_average_precision(
    labels: np.ndarray, scores: np.ndarray
) -> tuple[float | None, tuple[float, float] | None]:
    draws = (
        np.random.default_rng(seed).integers(len(labels), size=len(labels))
        for seed in range(_RESAMPLES)
    )
    drawn = np.array([average_precision(labels[rows], scores[rows]) for rows in draws])
    return (average_precision(labels, scores) if labels.any() else None), interval_of(drawn)


def interval_of(values: np.ndarray) -> tuple[float, float] | None:
    if np.isnan(values).all():
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def calibration_bins(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum((probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def _weighted_metrics(
    labels: np.ndarray, probabilities: np.ndarray, threshold: float, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """`weights` is [resamples, rows]: how often each resample holds each row."""
    truth, probabilities = np.asarray(labels) == 1, np.asarray(probabilities, dtype=float)
    flagged, total = probabilities >= threshold, weights.sum(axis=1)
    # First axis: sincere, sarcastic.
    hits = np.stack([weights @ (~truth & ~flagged), weights @ (truth & flagged)])
    actual = np.stack([weights @ ~truth, weights @ truth])
    called = np.stack([weights @ ~flagged, weights @ flagged])
    by_class = {
        "precision": hits / np.maximum(called, 1),
        "recall": hits / np.maximum(actual, 1),
        "f1": 2 * hits / np.maximum(actual + called, 1),
    }
    metrics = {"accuracy": hits.sum(axis=0) / total}
    metrics |= {name: values[1] for name, values in by_class.items()}
    metrics |= {f"macro_{name}": values.mean(axis=0) for name, values in by_class.items()}
    metrics |= {f"weighted_{n}": (v * actual).sum(axis=0) / total for n, v in by_class.items()}
    metrics["auc"] = _auc(truth, probabilities, weights)
    gaps = np.eye(CALIBRATION_BINS)[calibration_bins(probabilities)]
    gaps *= (probabilities - truth)[:, None]
    metrics["calibration_error"] = np.abs(weights @ gaps).sum(axis=1) / total
    return metrics


def _auc(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of sarcastic-sincere pairs in the right order; a tie counts as half."""
    order = np.argsort(scores)
    starts = np.unique(scores[order], return_index=True)[1]
    sarcastic = np.add.reduceat((weights * truth)[:, order], starts, axis=1)
    sincere = np.add.reduceat((weights * ~truth)[:, order], starts, axis=1)
    ordered = (sarcastic * (sincere.cumsum(axis=1) - sincere / 2)).sum(axis=1)
    pairs = sarcastic.sum(axis=1) * sincere.sum(axis=1)
    return np.where(pairs > 0, ordered / np.maximum(pairs, 1), np.nan)
