"""Simulate a review and `adapt` on corpora that the bundled detectors never saw."""

import argparse
import random
import warnings
from pathlib import Path

import numpy as np

from deadpan import DeadpanWarning, Detector, Sample, adapt
from deadpan.apps.review.draws import most_telling
from deadpan.apps.review.scored import ScoredRow
from deadpan.data.labelled import CHOSEN
from deadpan.evaluation.metrics import average_precision
from recipes import corpora, figures

UNSEEN = ("ucc", "figlang-twitter", "headlines")
_TABLE, _HELD_OUT = 2000, 1500  # rows


def probabilities(detector: Detector, rows: list[Sample]) -> np.ndarray:
    return np.array([each.probability for each in detector.predict_many(rows)])


def trials(base: Detector, data: Path, name: str, part: str, count: int, draws: int) -> dict:
    """Average precision on other rows: before, and after each draw of chosen or random labels."""

    def rows(part: str, most: int) -> list[Sample]:
        found = corpora.read(data, name, part)
        return [
            r.replace(language="en") for r in random.Random(0).sample(found, min(most, len(found)))
        ]

    known, test = rows("train", 2 * _TABLE), rows(part, _HELD_OUT)
    scored = [ScoredRow(n, n, {}, p) for n, p in enumerate(probabilities(base, known))]
    labels = np.array([row.label for row in test])

    def after(labelled: list[Sample]) -> float:
        return average_precision(labels, probabilities(adapt(labelled, model=base), test))

    found: dict = {"chosen": [], "random": []}
    for seed in range(draws):
        table = random.Random(seed).sample(scored, min(_TABLE, len(scored)))
        picked = most_telling(iter(table), count, seed)
        found["chosen"].append(after([known[row.place].replace(group=CHOSEN) for row in picked]))
        found["random"].append(after([known[row.place] for row in table[:count]]))
    return {
        "rows": len(test),
        "before": average_precision(labels, probabilities(base, test)),
        **found,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="post")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    parser.add_argument("--labels", type=int, default=200)
    parser.add_argument("--draws", type=int, default=6)
    asked = parser.parse_args()
    warnings.simplefilter("ignore", DeadpanWarning)
    base, settings = Detector.load(asked.model), (asked.part, asked.labels, asked.draws)
    found = {name: trials(base, asked.data, name, *settings) for name in UNSEEN}
    for name, each in found.items():
        gains = (
            f"{kind} {np.mean(each[kind]) - each['before']:+.3f}" for kind in ("chosen", "random")
        )
        print(f"{name}: {each['before']:.3f};", ", ".join(gains))
    if asked.part == "test":
        result = {"labels": asked.labels, "fingerprint": base.fingerprint, "corpora": found}
        figures.write_result("review", result)


if __name__ == "__main__":
    main()
