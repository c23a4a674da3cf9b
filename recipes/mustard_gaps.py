"""Variants of the three MUStARD rows that lie far from the paper's, which show why they do."""

import argparse
import random
from dataclasses import replace

from deadpan.papers.mustard.rows import DEPENDENT, INDEPENDENT, ROWS
from deadpan.papers.mustard.runs import load_mustard
from deadpan.training.configure import build_config, supplies
from deadpan.training.crossval import cross_validate
from recipes.figures import write_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="../shared/data")
    lines = load_mustard(parser.parse_args().data)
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
        figures = f"{100 * result.mean['weighted_f1']:.1f} {result.mean['auc']:.2f} {flagged:.0%}"
        table.append([name, protocol, variant, *figures.split()])
    write_rows("mustard-gaps", ["Row", "Protocol", "Check", "Weighted F1", "AUC", "Flagged"], table)


if __name__ == "__main__":
    main()
