"""Measure `adapt` on corpora that the bundled detectors never saw, with a few labels of each."""

import argparse
import random
import time
from pathlib import Path

import numpy as np

from deadpan import Detector, adapt
from deadpan.cli.output import print_table
from deadpan.evaluation.metrics import with_intervals
from recipes import scoreboard

# The labels are drawn from the first part. `multipico` has one part, so its rest is the test.
UNSEEN = {"ucc": "train", "multipico": "valid", "figlang-twitter": "train", "headlines": "train"}


def trial(base: Detector, data: Path, name: str, part: str, count: int, seed: int) -> list:
    labelled = random.Random(seed).sample(scoreboard.rows_of(data, name, UNSEEN[name]), count)
    used = {sample.text for sample in labelled}
    test = scoreboard.rows_of(data, name, "valid" if name == "multipico" else part, 500)
    test = [sample for sample in test if sample.text not in used]
    started = time.perf_counter()
    adapted = adapt(labelled, model=base)
    seconds = time.perf_counter() - started
    results = (scoreboard.judge(detector, test) for detector in (base, adapted))
    before, after = (with_intervals(r.labels, r.probabilities, r.threshold) for r in results)
    scores = [side[metric][0] for metric in ("auc", "log_loss") for side in (before, after)]
    return [adapted.manifest.adaptation.level, seconds, *scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="post")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    parser.add_argument("--labels", type=int, default=200)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--corpora", nargs="+", choices=UNSEEN, default=list(UNSEEN))
    asked = parser.parse_args()
    base, rows = Detector.load(asked.model), []
    for name in asked.corpora:
        trials = [
            trial(base, asked.data, name, asked.part, asked.labels, s) for s in range(asked.draws)
        ]
        levels, figures = [t[0] for t in trials], np.array([t[1:] for t in trials])
        chosen = ", ".join(f"{level} {levels.count(level)}" for level in sorted(set(levels)))
        worst = [(figures[:, 2] - figures[:, 1]).min(), (figures[:, 4] - figures[:, 3]).max()]
        rows.append([name, chosen, *(f"{value:.3f}" for value in (*figures.mean(axis=0), *worst))])
    columns = ("seconds", "AUC", "after", "log loss", "after", "worst in AUC", "worst in log loss")
    print_table(("corpus", "changed", *columns), rows, f"{asked.labels} labels, means of the draws")


if __name__ == "__main__":
    main()
