"""Variants of the three MUStARD rows that lie far from the paper's, which show why they do."""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from deadpan.papers.mustard.rows import DEPENDENT, INDEPENDENT, ROWS
from deadpan.papers.mustard.runs import load_mustard
from deadpan.training.configure import build_config, supplies
from deadpan.training.crossval import cross_validate
from recipes.figures import write_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    lines = load_mustard(str(parser.parse_args().data / "mustard"))
    heard = lines.filter(lambda line: supplies(line, "audio"))
    others = random.Random(0).sample(lines.samples, len(lines.samples))
    swapped = [a.replace(context=b.context) for a, b in zip(lines.samples, others, strict=True)]
    shuffled = replace(lines, splits={"all": swapped})
    trials = [
        ("A", INDEPENDENT, "as it is", heard, {}),
        ("T+context", DEPENDENT, "as it is", lines, {}),
        ("T+context", DEPENDENT, "the context alone", lines, {"modalities": "context"}),
        ("T+context", INDEPENDENT, "the context alone", lines, {"modalities": "context"}),
        ("T+context", DEPENDENT, "another line's context", shuffled, {}),
        ("T+context", INDEPENDENT, "another line's context", shuffled, {}),
        ("dmmd", INDEPENDENT, "as it is", heard, {}),
        ("dmmd", INDEPENDENT, "calibrated with an offset", heard, {"train.calibration": "platt"}),
    ]
    table = []
    for name, protocol, variant, dataset, changes in trials:
        row = next(row for row in ROWS if (row.name, row.protocol) == (name, protocol))
        config = build_config(row.architecture, None, row.settings, row.streams, changes)
        result = cross_validate(dataset, config, protocol)
        flagged = (result.pooled.probabilities >= result.pooled.threshold).mean()
        scores = f"{100 * result.mean['weighted_f1']:.1f}", f"{result.mean['auc']:.2f}"
        shares = f"{flagged:.0%}; {result.pooled.labels.mean():.0%}"
        table.append([f"`{name}`", protocol, variant, *scores, shares])
    columns = ["Row", "Protocol", "Check", "Weighted F1", "AUC", "Flagged; sarcastic"]
    write_rows("mustard-gaps", columns, table, "Each row is one run, with the first seed.")


if __name__ == "__main__":
    main()
