"""A detector's metrics on labelled data, with intervals."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from deadpan.data.dataset import DataSource, load_dataset
from deadpan.data.labelled import Dataset
from deadpan.detector import Detector
from deadpan.errors import DeadpanWarning, InputError, warn
from deadpan.evaluation.held_out import rows_to_score, unseen
from deadpan.evaluation.metrics import Metrics, bootstrap_intervals, compute_metrics
from deadpan.evaluation.sentiment import sentiment_scores
from deadpan.evaluation.thresholds import at_thresholds
from deadpan.predictor import Predictor
from deadpan.progress import track
from deadpan.sample import Sample


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Metrics are fractions: `result["accuracy"]`, `result.intervals["accuracy"]`."""

    samples: Sequence[Sample]
    probabilities: np.ndarray
    threshold: float = 0.5
    data: str = ""
    split: str = "all"
    errors: Sequence[str] = field(default_factory=list)  # one for each row that was not scored
    seen: int = 0  # rows that were left out because the detector had learned from them
    sentiment: dict[str, Any] | None = None  # the scores of that output, on rows labelled for it

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([sample.label for sample in self.samples])

    @cached_property
    def metrics(self) -> Metrics:
        return (
            compute_metrics(self.labels, self.probabilities, self.threshold) if self.samples else {}
        )

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        return (
            bootstrap_intervals(self.labels, self.probabilities, self.threshold)
            if self.samples
            else {}
        )

    @property
    def thresholds(self) -> list[dict[str, float | None]]:
        """Precision, recall and false alarms at several thresholds."""
        return (
            at_thresholds(self.labels, self.probabilities, self.threshold) if self.samples else []
        )

    def __getitem__(self, metric: str) -> float | None:
        return self.metrics[metric]

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "split": self.split,
            "samples": len(self.samples),
            "sarcastic": int(self.labels.sum()),
            "threshold": self.threshold,
            **self.metrics,
            "intervals": self.intervals,
            "thresholds": self.thresholds,
            "errors": list(self.errors),
            "seen": self.seen,
            **({"sentiment": self.sentiment} if self.sentiment else {}),
        }

    def __repr__(self) -> str:
        shown = (
            f"{name}={self[name]:.3f}"
            for name in ("accuracy", "f1", "auc")
            if self.metrics.get(name)
        )
        return f"<Evaluation of {len(self.samples)} samples: {', '.join(shown)}>"


def evaluate(
    detector: Predictor,
    data: DataSource,
    split: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    keep_seen: bool = False,
) -> Evaluation:
    """Measure a detector on labelled data.

    Args:
        detector: A Detector, or any other Predictor.
        data: A table, a folder, a public corpus, Samples or a data frame.
        split: "train", "valid", "test" or "all". By default the test split, or every row of data
            with no splits; for the very data that `detector` learned from, the part held out then.
        columns: Maps roles, such as "text", to column names.
        keep_seen: Also score the rows that it learned from, which flatter it.

    Returns:
        The metrics and their intervals. Rows that could not be scored are in its `errors`.

    Raises:
        InputError: The data cannot be read, lacks the split, or has no row that can be scored.
    """
    dataset = load_dataset(data, columns)
    keep_seen = keep_seen or str(split).lower() == "all"  # every row was asked for
    split, rows = rows_to_score(dataset, split, [detector])
    fair = rows if split == "train" else unseen(rows, dataset, [detector], keep_seen)[0]
    return replace(evaluate_rows(detector, fair, dataset, split), seen=len(rows) - len(fair))


def evaluate_rows(
    detector: Predictor, samples: Sequence[Sample], dataset: Dataset, split: str
) -> Evaluation:
    results = detector.try_many(samples, cache=True)
    judged, errors, notes = [], [], Counter[str]()
    for sample, result in zip(samples, track(results, "Evaluating", len(samples)), strict=True):
        if isinstance(result, InputError):
            errors.append(f"{dataset.locate(sample)}: {result}")
        else:
            judged.append((sample, result))
            notes.update(result.warnings)
    if not judged:
        raise InputError(f"no row could be scored; the first is {errors[0]}")
    for message, count in notes.items():
        warn(f"{count:,} of {len(samples):,} rows: {message}")
    if errors:
        warn(f"{len(errors):,} of {len(samples):,} rows are left out; the first is {errors[0]}")
    labelled = [(sample, result) for sample, result in judged if sample.label is not None]
    felt = [
        (s.sentiment, result.sentiment) for s, result in judged if s.sentiment and result.sentiment
    ]
    if not labelled and not felt:
        raise InputError(
            f"{dataset.name} is labelled for sentiment only, which {detector.name} does not give"
        )
    threshold = detector.pick(samples[0]).threshold
    if differing := sum(r.sarcastic != (r.probability >= threshold) for _, r in labelled):
        warn(
            f"all rows are counted at the threshold {threshold:.3g}, but members with another give "
            f"{differing:,} of them the other verdict; evaluate each member by itself"
        )
    return Evaluation(
        [sample for sample, _ in labelled],
        np.array([r.probability if r.overruled is None else r.overruled for _, r in labelled]),
        threshold,
        dataset.name,
        split,
        errors,
        sentiment=sentiment_scores(*zip(*felt, strict=True)) if felt else None,
    )


def evaluate_after_training(detector: Detector, dataset: Dataset) -> Evaluation:
    """On the test split. The modalities were chosen for the run, so unread ones draw no warning.

    Rows in both splits stay, as published scores keep them; the audit before training reports them.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*detector cannot use", DeadpanWarning)
        return evaluate_rows(detector, dataset.splits["test"], dataset, "test")
