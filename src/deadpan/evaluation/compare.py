"""Several detectors and files of predictions on the same rows, with intervals and paired tests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from math import erfc
from typing import Any

import numpy as np

from deadpan.data.dataset import DataSource, load_dataset
from deadpan.data.labelled import Dataset
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.evaluation.evaluate import evaluate_rows
from deadpan.evaluation.held_out import rows_to_score, unseen
from deadpan.evaluation.metrics import compute_metrics, interval_of, resampled_metrics
from deadpan.evaluation.predictions import Verdicts, read_predictions
from deadpan.evaluation.results import Bold, Column, Result, ResultTable
from deadpan.evaluation.significance import bootstrap_p, holm, mean_and_deviation
from deadpan.files import PathLike
from deadpan.predictor import Predictor
from deadpan.sample import Sample

METRICS = {"accuracy": "Accuracy", "f1": "F1", "macro_f1": "Macro-F1", "auc": "AUC"}
_LEVEL = 0.05
_LEGEND = (
    "Scores are in percent, with 95% bootstrap intervals. The best is in bold. † marks one that is "
    "below the best at p < 0.05, by a paired bootstrap over the rows with Holm's correction."
)
_SEEDS = (
    " A model with several seeds shows their mean ± deviation, and its intervals and tests allow "
    "for the chance of the seeds too."
)


def compare(
    data: DataSource,
    detectors: Mapping[str, Predictor],
    predictions: Sequence[PathLike] = (),
    split: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    keep_seen: bool = False,
) -> ResultTable:
    """Score each on the rows that all of them have a verdict for.

    Args:
        data: Labelled data, as for `evaluate`.
        detectors: By the names to show.
        predictions: Files as `evaluate` writes them, or any table with a probability or a verdict.
        split: As for `evaluate`.
        columns: Maps roles, such as "text", to column names.
        keep_seen: Keep the rows that one of the detectors learned from. By default they are left
            out for all.

    Returns:
        A table whose results have `details` for each metric: its `value`, its `interval`, and
        `against_best`, which is None for the best. With several seeds, also their `deviation`
        and the value of each under `seeds`. `samples` counts the rows compared, `sarcastic` those
        of them with that label, and `seen` the rows that a detector learned from.

    Raises:
        InputError: There are fewer than two to compare, or a file does not match the data.
    """
    if len(detectors) + len(set(predictions)) < 2:
        raise InputError("a comparison needs two different detectors or files of predictions")
    dataset = load_dataset(data, columns)
    title, rows = rows_to_score(dataset, split, [*detectors.values()])
    fair, seen = unseen(rows, dataset, [*detectors.values()], keep_seen)
    offered = [sample for sample in fair if sample.label is not None]
    verdicts = {
        name: [_verdicts(each, offered, dataset) for each in _seeds_of(one)]
        for name, one in detectors.items()
    }
    encoding = (columns or {}).get("encoding")
    verdicts |= {
        str(file): [read_predictions(file, rows, dataset, encoding)] for file in predictions
    }
    runs = [run for each in verdicts.values() for run in each]
    shared = [s for s in offered if all(id(s) in run for run in runs)]
    if not shared:
        raise InputError(f"no row of {dataset.name} has a verdict from all of them; check `split`")
    if len(shared) < max(sum(id(s) in run for s in offered) for run in runs):
        warn(f"only the {len(shared):,} rows that all of them have a verdict for are compared")

    labels, random = np.array([sample.label for sample in shared]), np.random.default_rng(0)
    scores = {
        name: [_scores(labels, np.array([run[id(s)] for s in shared], dtype=float)) for run in own]
        for name, own in verdicts.items()
    }
    tested = {
        metric: _against_best(
            {n: _over_seeds([s[metric] for s in own], random) for n, own in scores.items()}
        )
        for metric in METRICS
    }
    counts = {"samples": len(shared), "sarcastic": int(labels.sum()), "seen": seen}
    results = [
        Result("compare", name, None, None, details=counts | {m: tested[m][name] for m in METRICS})
        for name in scores
    ]
    cells = [Column(heading, _cell(metric)) for metric, heading in METRICS.items()]
    title = f"{dataset.name}, {title}: {len(shared):,} rows, {labels.sum():,} sarcastic"
    fate = "kept, and flatter it" if keep_seen else "left out"
    return ResultTable(
        title + f"; {seen:,} rows that a model learned from are {fate}" * bool(seen),
        [Column("Model", lambda result: result.row), *cells],
        results,
        _LEGEND + _SEEDS * (len(runs) > len(verdicts)),
    )


def gaps_to_the_best(table: ResultTable) -> ResultTable:
    """Each difference in a table from `compare`, with its interval."""

    def column(metric: str) -> Callable[[Result], str]:
        def cell(result: Result) -> str:
            if not (behind := (result.details[metric] or {}).get("against_best")):
                return ""
            return "{:+.1f} ({:+.1f} to {:+.1f})".format(
                *(100 * v for v in (behind["gap"], *behind["interval"]))
            )

        return cell

    cells = [Column(heading, column(metric)) for metric, heading in METRICS.items()]
    return ResultTable(
        "Differences from the best, in points", [table.columns[0], *cells], table.results
    )


def _seeds_of(predictor: Predictor) -> list[Predictor]:
    if not isinstance(predictor, Detector):
        return [predictor]
    return [predictor, *map(predictor.asked_alike, predictor.other_seeds)]


def _verdicts(detector: Predictor, samples: Sequence[Sample], dataset: Dataset) -> Verdicts:
    if not samples:
        raise InputError(f"{dataset.name} has no labels for sarcasm; add a column called label")
    done = evaluate_rows(detector, samples, dataset, "")
    found = zip(done.samples, done.probabilities, strict=True)
    return {id(sample): (p, p >= done.threshold) for sample, p in found}


def _scores(labels: np.ndarray, verdicts: np.ndarray) -> dict[str, Any]:
    """Each metric's value and its resamples, which are the same rows for every model."""
    probabilities, flags = verdicts.T
    scores: dict[str, Any] = dict.fromkeys(METRICS)
    for values, metrics in ((flags, METRICS.keys() - {"auc"}), (probabilities, {"auc"})):
        if not np.isnan(values).any():
            whole, drawn = compute_metrics(labels, values), resampled_metrics(labels, values)
            scores |= {m: (whole[m], drawn[m]) for m in metrics if whole[m] is not None}
    return scores


def _over_seeds(scores: Sequence[Any], random: np.random.Generator) -> Any:
    """The mean, its resamples, and each seed's value. Student's t adds the chance of the seeds."""
    if not all(scores):
        return None
    values = [value for value, _ in scores]
    mean, deviation = mean_and_deviation(values)
    drawn = np.mean([resamples for _, resamples in scores], axis=0)
    if deviation:
        drawn += deviation / len(values) ** 0.5 * random.standard_t(len(values) - 1, len(drawn))
    return mean, drawn, {"deviation": deviation, "seeds": values} if len(values) > 1 else {}


def _against_best(scores: Mapping[str, Any]) -> dict[str, Any]:
    known = {name: score for name, score in scores.items() if score}
    found: dict[str, Any] = dict.fromkeys(scores)
    for name, (value, drawn, seeds) in known.items():
        interval = interval_of(drawn.clip(0, 1))
        found[name] = {"value": value, "interval": interval, "against_best": None, **seeds}
    best = max(known, key=lambda name: known[name][0], default="")
    # The rows chose the best, so any pair might have been tested, and the correction counts all.
    pairs = list(combinations(known, 2))
    p_values = holm([_p_value(known[first][1] - known[second][1]) for first, second in pairs])
    p_of = dict(zip(map(frozenset, pairs), p_values, strict=True))
    for name, (value, drawn, _) in known.items():
        if value < known[best][0]:
            found[name]["against_best"] = {
                "best": best,
                "gap": value - known[best][0],
                "interval": interval_of(drawn - known[best][1]),
                "p": p_of[frozenset((name, best))],
            }
    return found


def _p_value(gaps: np.ndarray) -> float:
    """Past the last resample the normal tail stands in, or no gap could pass many corrections."""
    p = bootstrap_p(gaps)
    if gaps.min() > 0 or gaps.max() < 0:
        return min(p, erfc(abs(gaps.mean()) / max(gaps.std(), 1e-12) / 2**0.5))
    return p


def _cell(metric: str) -> Callable[[Result], str]:
    def cell(result: Result) -> str:
        if not (found := result.details[metric]):
            return ""
        value, low, high = (100 * each for each in (found["value"], *found["interval"]))
        spread = f" ± {100 * found['deviation']:.1f}" if "seeds" in found else ""
        text, behind = f"{value:.1f}{spread} ({low:.1f} to {high:.1f})", found["against_best"]
        return text + " †" * (behind["p"] < _LEVEL) if behind else Bold(text)

    return cell
