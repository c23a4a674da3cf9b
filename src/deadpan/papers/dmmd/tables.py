"""From finished runs to the paper's tables, with the tests of significance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deadpan.evaluation.results import Column, Result, ResultTable, score
from deadpan.evaluation.significance import mean_and_deviation, paired_bootstrap, t_test
from deadpan.papers.dmmd.rows import DMMD, ROWS, TABLES, DmmdRow, TableSpec
from deadpan.papers.dmmd.runner import Runs
from deadpan.papers.dmmd.setting import Setting
from deadpan.store.runs import Record

_METRICS = ("accuracy", "precision", "recall", "f1", "macro_precision", "macro_recall", "macro_f1")
_LEGEND = (
    "Scores are in percent: means over {seeds}, ± their deviation. Published scores are "
    "accuracy / F1 / macro-F1. A gain is in points of test accuracy, "
    "with the 95% interval of a paired bootstrap over the test rows; p is Welch's t-test over "
    "the seeds."
)


def build_tables(
    setting: Setting, rows: Sequence[DmmdRow], runs: Runs, seeds: int
) -> list[ResultTable]:
    """DMMD closes three tables; it alone does not bring in more than the first."""
    own = tuple(row for row in rows if row.name not in ROWS)
    tables = [replace(TABLES[0], rows=TABLES[0].rows + own), *TABLES[1:]]
    specs = [spec for spec in tables if any(row in rows and row != DMMD for row in spec.rows)]
    if DMMD in rows and not any(DMMD in spec.rows for spec in specs):
        specs.insert(0, tables[0])
    legend = _LEGEND.format(seeds="1 seed" if seeds == 1 else f"{seeds} seeds")
    return [
        ResultTable(
            f"{spec.name} ({spec.title}) on {setting.dataset.name}{', reduced' * setting.reduced}",
            _COLUMNS,
            [_result(setting, spec, row, runs) for row in spec.rows if row in rows],
            f"{setting.describe()} {legend}",
        )
        for spec in specs
    ]


def _result(setting: Setting, spec: TableSpec, row: DmmdRow, runs: Runs) -> Result:
    accuracy, f1, macro_f1, *_ = (*row.published(setting.dataset.name), None, None, None)
    details: dict[str, Any] = {"corpus": setting.dataset.name}
    details |= {"paper_f1": f1, "paper_macro_f1": macro_f1}
    if row.name not in runs:
        return Result(spec.name, row.name, None, accuracy, setting.obstacle(row) or "", details)
    mine = runs[row.name]
    details |= {"reduced": setting.reduced, "seeds": len(mine), "accuracies": _percent(mine)}
    ours, details["deviation"] = mean_and_deviation(_percent(mine))
    for metric in _METRICS[1:]:
        details[metric], details[f"{metric}_deviation"] = mean_and_deviation(_percent(mine, metric))
    details["valid"], details["valid_deviation"] = mean_and_deviation(_percent(mine, split="valid"))
    others = [other.name for other in spec.rows if other.name in runs and other != row]
    if others:
        best = max(others, key=lambda name: float(np.mean(_percent(runs[name]))))
        details["against_best"] = _compare(mine, best, runs)
    if row.adds and row.adds[1] in others:
        details["added_part"] = {"part": row.adds[0], **_compare(mine, row.adds[1], runs)}
    return Result(spec.name, row.name, ours, accuracy, "reduced" * setting.reduced, details)


def _percent(
    records: Sequence[Record], metric: str = "accuracy", split: str = "test"
) -> list[float]:
    return [100 * record[split][metric] for record in records]


def _compare(mine: Sequence[Record], other: str, runs: Runs) -> dict[str, Any]:
    ours, theirs = (np.array([r["right"] for r in side]) for side in (mine, runs[other]))
    gain = paired_bootstrap(ours, theirs)
    return {
        "row": other,
        "gain": 100 * gain.mean,
        "interval": [100 * gain.low, 100 * gain.high],
        "bootstrap_p": gain.p,
        "t_test_p": t_test(_percent(mine), _percent(runs[other])),
    }


def _published(result: Result) -> str:
    scores = (result.paper, result.details["paper_f1"], result.details["paper_macro_f1"])
    return " / ".join(score(value) for value in scores if value is not None)


def _gain(key: str) -> Callable[[Result], str]:
    def cell(result: Result) -> str:
        if not (found := result.details.get(key)):
            return ""
        (low, high), p = found["interval"], found["t_test_p"]
        gain, side = found["gain"], "above" if found["gain"] >= 0 else "below"
        text = f"{abs(gain):.2f} {side} {found['row']} ({low:+.2f} to {high:+.2f})"
        text = f"with {found['part']}, {text}" if "part" in found else text
        return text if p is None else f"{text}, p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}"

    return cell


_COLUMNS = (
    Column("Row", lambda result: result.row),
    Column("Validation", lambda result: score(result.details.get("valid"))),
    Column("Accuracy", lambda result: score(result.ours, result.details.get("deviation"))),
    Column("F1", lambda result: score(result.details.get("f1"))),
    Column("Macro-F1", lambda result: score(result.details.get("macro_f1"))),
    Column("Published", _published),
    Column("This row against the best other", _gain("against_best")),
    Column("Against the row without its last part", _gain("added_part")),
    Column("Note", lambda result: result.note),
)
