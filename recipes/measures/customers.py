"""Measures on customers' text that no stage learns from. Its labels are a model's."""

import numpy as np

from deadpan import Sample
from recipes import labels, pools
from recipes.measures.bench import Bench
from recipes.sources import CUSTOMERS

_TOP = 40


def customer_rows(bench: Bench) -> list[Sample]:
    known = labels.added_labels(f"customers-{bench.part}")
    rows = [row for name in CUSTOMERS for row in pools.customers(bench.data, name, bench.part)]
    found = ((row, known.get(labels.row_key(row.text))) for row in rows)
    return bench.some([label.onto(row) for row, label in found if label])


def customers(bench: Bench) -> dict:
    result = bench.judge(rows := customer_rows(bench))
    said = bench.answers(rows)["sentiment"]
    return {
        "rows": len(rows),
        "sarcastic": result.labels.sum(),
        "auc": {"value": result["auc"], "interval": result.intervals["auc"]},
        "top_40": result.labels[np.argsort(-result.probabilities)[:_TOP]].mean(),
        "mean_probability": result.probabilities.mean(),
        "flagged": np.mean(result.probabilities >= result.threshold),
        **{name: result[name] for name in ("precision", "recall", "calibration_error")},
        "same_sentiment": np.mean([row.sentiment == s for row, s in zip(rows, said, strict=True)]),
    }
