"""One training under several seeds, on one split, to show how much of a score is chance."""

import shutil
from typing import Any

from deadpan.config import Config
from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import Dataset
from deadpan.data.splits import with_splits
from deadpan.detector import Detector
from deadpan.evaluation.significance import mean_and_deviation
from deadpan.files import PathLike, cache_folder
from deadpan.hashing import digest
from deadpan.io.columns import MEDIA
from deadpan.progress import note
from deadpan.training.code import code_of
from deadpan.training.devices import is_main_process
from deadpan.training.train import train


def train_with_seeds(
    dataset: Dataset, output: PathLike, config: Config, count: int, device: str | None
) -> Detector:
    """The first seed's detector, which holds the others. After a kill, finished ones are kept."""
    split, folders = with_splits(dataset, config.seed), []
    hashes = [fingerprint(part, MEDIA) for part in split.splits.values()]
    for seed in range(config.seed + 1, config.seed + count):
        note(f"Seed {seed}")
        seeded = config.changed({"seed": seed})
        key = digest([code_of(config.architecture), seeded.model_dump(), hashes])
        folders.append(folder := cache_folder() / "detectors" / key)
        if not folder.exists():
            train(split, folder, config=seeded, device=device)
    detector = train(dataset, output, config=config, device=device)
    if folders and is_main_process():
        detector.other_seeds = [Detector.load(folder, lazy=True) for folder in folders]
        detector.save(output)
        detector = Detector.load(output, device=device, lazy=True)
        for folder in folders:
            shutil.rmtree(folder)
    return detector


def over_seeds(runs: list[dict]) -> dict[str, dict[str, Any]]:
    """For validation and test, each metric's `mean`, `deviation` and `values`."""

    def spread(values: list[float]) -> dict[str, Any]:
        mean, deviation = mean_and_deviation(values)
        return {"mean": mean, "deviation": deviation, "values": values}

    return {
        split: {
            metric: spread([run[split][metric] for run in runs])
            for metric, value in runs[0][split].items()
            if value is not None
        }
        for split in ("valid", "test")
        if split in runs[0]
    }
