"""One training under several seeds, on one split, to show how much of a score is chance."""

from typing import Any

from deadpan.config import Config
from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import Dataset
from deadpan.data.splits import with_splits
from deadpan.evaluation.significance import mean_and_deviation
from deadpan.io.columns import MEDIA
from deadpan.progress import note
from deadpan.store.runs import RunStore
from deadpan.training.code import code_of
from deadpan.training.train import train


def other_seeds(dataset: Dataset, config: Config, count: int, device: str | None) -> list[dict]:
    """The metrics of the `count` seeds after that of `config`. A finished one is stored."""
    split, store = with_splits(dataset, config.seed), RunStore("seeds")
    hashes = [fingerprint(part, MEDIA) for part in split.splits.values()]
    runs = []
    for seed in range(config.seed + 1, config.seed + 1 + count):
        note(f"Seed {seed}")
        seeded = config.changed({"seed": seed})
        key = [code_of(config.architecture), seeded.model_dump(), hashes]
        if (metrics := store.get(key)) is None:
            store.put(key, metrics := train(split, config=seeded, device=device).manifest.metrics)
        runs.append(metrics)
    return runs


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
    }
