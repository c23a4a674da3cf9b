"""Score a detector on every corpus's validation or test part."""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from deadpan import Detector, Sample
from deadpan.cli.output import print_table
from deadpan.data.fingerprint import fingerprint
from deadpan.evaluation.evaluate import Evaluation
from deadpan.progress import track
from deadpan.training.runs import RunStore
from recipes import corpora

# On these the default threshold is judged: their sarcasm is what people called sarcasm.
AT_THRESHOLD = ("epic", "csc", "isarcasm")


def judge(detector: Detector, samples: Sequence[Sample]) -> Evaluation:
    """Kept in the cache. A row with no words left after normalising gets the base rate."""

    def run() -> dict:
        verdicts = track(detector.try_many(samples), "Scoring", len(samples))
        prior = detector.calibration.base_rate
        return {"probabilities": [getattr(verdict, "probability", prior) for verdict in verdicts]}

    record = RunStore("scoreboard").get_or_run([detector.fingerprint, fingerprint(samples)], run)
    return Evaluation(samples, np.array(record["probabilities"]), detector.threshold)


def rows_of(data: Path, name: str, part: str, most: int | None = None) -> list[Sample]:
    """Text, tags and context; nearly every picture at hand is from a sarcastic post."""
    samples = [sample.replace(image=None) for sample in corpora.read(data, name, part)]
    return random.Random(0).sample(samples, most) if most and most < len(samples) else samples


def at_own_share(result: Evaluation, detector: Detector) -> Evaluation:
    """As `--base-rate` gives it when told the corpus's true share of sarcasm."""
    shift = logit(result.labels.mean()) - logit(detector.calibration.base_rate)
    return Evaluation(result.samples, expit(logit(result.probabilities) + shift))


def measure(result: Evaluation, detector: Detector) -> dict:
    flagged = result.probabilities >= result.threshold
    scores = {"rows": len(flagged), "false_alarms": float(flagged[result.labels == 0].mean())}
    if result.labels.any():
        told = at_own_share(result, detector)
        scores |= {name: result[name] for name in ("auc", "f1", "recall")}
        scores |= {f"told_{name}": told[name] for name in ("accuracy", "f1", "calibration_error")}
        scores["auc_interval"] = result.intervals["auc"]
    return scores


def scoreboard(
    detector: Detector, data: Path, part: str, names: Sequence[str], most: int | None = None
) -> dict:
    parts = {name: rows_of(data, name, part, most) for name in names}
    board = {name: measure(judge(detector, rows), detector) for name, rows in parts.items() if rows}

    def mean(among: Sequence[str], score: str) -> float | None:
        values = [board[name][score] for name in among if name in board]
        return float(np.mean(values)) if values else None

    means = {
        "headline_auc": mean(corpora.HEADLINE, "auc"),
        "chosen_by_auc": mean(corpora.CHOSEN_BY, "auc"),
        "kept_out_auc": mean(corpora.KEPT_OUT, "auc"),
        "false_alarms": mean(AT_THRESHOLD, "false_alarms"),
        "recall": mean(AT_THRESHOLD, "recall"),
    }
    return {"corpora": board, "means": means}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="post")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    parser.add_argument("--corpora", nargs="+", choices=corpora.MEASURED, default=corpora.MEASURED)
    parser.add_argument("--rows", type=int, help="score at most this many rows of each")
    parser.add_argument("--json", action="store_true")
    asked = parser.parse_args()
    board = scoreboard(
        Detector.load(asked.model), asked.data, asked.part, asked.corpora, asked.rows
    )
    if asked.json:
        print(json.dumps(board, indent=1))
        return
    shown = ("auc", "f1", "recall", "false_alarms", "told_accuracy", "told_calibration_error")
    rows = [
        [name, scores["rows"], *(f"{scores[key]:.3f}" if key in scores else "" for key in shown)]
        for name, scores in board["corpora"].items()
    ]
    print_table(("corpus", "rows", *shown), rows, f"{asked.model}, {asked.part}")
    print("Means:", ", ".join(f"{k} {v:.3f}" for k, v in board["means"].items() if v is not None))
    print("A `told` score is that with the corpus's true share of sarcasm as the base rate.")


if __name__ == "__main__":
    main()
