"""MUStARD's video rows on the `house` clips, with whole frames and with the speaker's face."""

import argparse
from dataclasses import replace
from pathlib import Path

from deadpan.data.dataset import load_dataset
from deadpan.training.configure import build_config
from deadpan.training.crossval import cross_validate
from recipes.figures import ranged, write_rows

_FOLDS = 5
_SETTINGS = {"encoders.video": {"name": "microsoft/resnet-50", "fps": 2}, "model.C": 10}
_STREAMS = {"T": "text", "A": "audio", "V": "video", "F": "face"}
_ROWS = ("T", "A", "V", "T+V", "A+V", "T+A+V", "F", "T+F", "A+F", "T+A+F")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    house = load_dataset(f"mustard++:{parser.parse_args().data / 'house'}")
    episodes = {line.id: line.id.split("_")[1] for line in house.samples if line.video}
    # The largest episode first, each to the fold that is smallest so far.
    folds: list[list[str]] = [[] for _ in range(_FOLDS)]
    listed = list(episodes.values())
    for episode in sorted(sorted(set(listed)), key=listed.count, reverse=True):
        min(folds, key=len).extend(line for line, own in episodes.items() if own == episode)
    fold_of = {line: str(number) for number, fold in enumerate(folds) for line in fold}
    lines = [line.replace(group=fold_of[line.id]) for line in house.samples if line.video]
    table = []
    for row in _ROWS:
        config = build_config("svm", None, _SETTINGS, [_STREAMS[part] for part in row.split("+")])
        result = cross_validate(replace(house, splits={"all": lines}), config, "group")
        pooled = result.pooled
        shown = ranged(pooled["weighted_f1"], pooled.intervals["weighted_f1"], 1, 100)
        table.append([row, str(len(pooled.samples)), shown, f"{result.mean['auc']:.2f}"])
    columns = ["Row", "Clips", "Weighted F1 (95% interval)", "Mean AUC of the folds"]
    write_rows("house-video", columns, table)


if __name__ == "__main__":
    main()
