"""Several detectors and files of predictions on the same rows, with intervals and paired tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from deadpan.data.dataset import DataSource, load_dataset
from deadpan.errors import InputError, warn
from deadpan.evaluation.evaluate import evaluate
from deadpan.evaluation.held_out import choose_split
from deadpan.evaluation.metrics import compute_metrics, interval_of, resampled_metrics
from deadpan.evaluation.predictions import Verdicts, read_predictions
from deadpan.evaluation.results import Bold, Column, Result, ResultTable
from deadpan.evaluation.significance import bootstrap_p, holm
from deadpan.files import PathLike
from deadpan.predictor import Predictor

METRICS = {"accuracy": "Accuracy", "f1": "F1", "macro_f1": "Macro-F1", "auc": "AUC"}
_LEVEL = 0.05
_LEGEND = (
    "Scores are in percent, with 95% bootstrap intervals. The best is in bold. † marks one that is "
    "below the best at p < 0.05, by a paired bootstrap over the rows with Holm's correction."
)


def compare(
    data: DataSource,
    detectors: Mapping[str, Predictor],
    predictions: Sequence[PathLike] = (),
    split: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> ResultTable:
    """Score each on the rows that all of them have a verdict for.

    Args:
        data: Labelled data, as for `evaluate`.
        detectors: By the names to show.
        predictions: Files as `evaluate` writes them, or any table with a probability or a verdict.
        split: As for `evaluate`. Rows that one of the detectors was trained on are left out of a
            test split that it made.
        columns: Maps roles, such as "text", to column names.

    Returns:
        A table whose results have `details` for each metric: its `value`, its `interval`, and
        `against_best`, which is None for the best.

    Raises:
        InputError: There are fewer than two to compare, or a file does not match the data.
    """
    if len(detectors) + len(set(predictions)) < 2:
        raise InputError("a comparison needs two different detectors or files of predictions")
    dataset = load_dataset(data, columns)
    verdicts: dict[str, Verdicts] = {}
    for name, detector in detectors.items():
        done = evaluate(detector, dataset, split)
        found = zip(done.samples, done.probabilities, strict=True)
        verdicts[name] = {id(sample): (p, p >= done.threshold) for sample, p in found}
        title, offered = done.split, done.samples
    if not detectors:
        title, offered = choose_split(dataset, split, None)
    verdicts |= {str(file): read_predictions(file, offered, dataset) for file in predictions}
    shared = [s for s in offered if all(id(s) in each for each in verdicts.values())]
    if not shared:
        raise InputError(f"no row of {dataset.name} has a verdict from all of them; check `split`")
    if len(shared) < max(map(len, verdicts.values())):
        warn(f"only the {len(shared):,} rows that all of them have a verdict for are compared")

    labels = np.array([sample.label for sample in shared])
    scores = {
        name: _scores(labels, np.array([found[id(sample)] for sample in shared], dtype=float))
        for name, found in verdicts.items()
    }
    tested = {
        metric: _against_best({n: s[metric] for n, s in scores.items()}) for metric in METRICS
    }
    results = [
        Result("compare", name, None, None, details={m: tested[m][name] for m in METRICS})
        for name in scores
    ]
    cells = [Column(heading, _cell(metric)) for metric, heading in METRICS.items()]
    return ResultTable(
        f"{dataset.name}, {title}: {len(shared):,} rows, {labels.sum():,} sarcastic",
        [Column("Model", lambda result: result.row), *cells],
        results,
        _LEGEND,
    )


def _scores(labels: np.ndarray, verdicts: np.ndarray) -> dict[str, Any]:
    """Each metric's value and its resamples, which are the same rows for every model."""
    probabilities, flags = verdicts.T
    scores: dict[str, Any] = dict.fromkeys(METRICS)
    for values, metrics in ((flags, METRICS.keys() - {"auc"}), (probabilities, {"auc"})):
        if not np.isnan(values).any():
            whole, drawn = compute_metrics(labels, values), resampled_metrics(labels, values)
            scores |= {m: (whole[m], drawn[m]) for m in metrics if whole[m] is not None}
    return scores


def _against_best(scores: Mapping[str, Any]) -> dict[str, Any]:
    known = {name: score for name, score in scores.items() if score}
    found: dict[str, Any] = dict.fromkeys(scores)
    for name, (value, drawn) in known.items():
        found[name] = {"value": value, "interval": interval_of(drawn), "against_best": None}
    best = max(known, key=lambda name: known[name][0], default="")
    behind = {n: drawn - known[best][1] for n, (v, drawn) in known.items() if v < known[best][0]}
    for (name, gaps), p in zip(
        behind.items(), holm([*map(bootstrap_p, behind.values())]), strict=True
    ):
        gap = known[name][0] - known[best][0]
        found[name]["against_best"] = {
            "best": best,
            "gap": gap,
            "interval": interval_of(gaps),
            "p": p,
        }
    return found


def _cell(metric: str) -> Callable[[Result], str]:
    def cell(result: Result) -> str:
        if not (found := result.details[metric]):
            return ""
        value, low, high = (100 * each for each in (found["value"], *found["interval"]))
        text, behind = f"{value:.1f} ({low:.1f} to {high:.1f})", found["against_best"]
        return text + " †" * (behind["p"] < _LEVEL) if behind else Bold(text)

    return cell
