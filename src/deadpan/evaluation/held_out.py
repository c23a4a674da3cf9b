"""Which rows `evaluate` scores, and whether the detector has met them before."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import SPLITS, Dataset
from deadpan.data.splits import with_splits
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.predictor import Predictor
from deadpan.progress import note
from deadpan.sample import Sample
from deadpan.store.seen import row_hashes

_SPLIT_NAMES = {"validation": "valid", "val": "valid", "dev": "valid"}
_SAME_TABLE = 0.9  # a table that holds this share of the training rows is the one trained on


def choose_split(
    dataset: Dataset, split: str | None, detector: Predictor | None
) -> tuple[str, list[Sample]]:
    split = split and _SPLIT_NAMES.get(split.lower(), split.lower())
    if split == "all":
        return split, dataset.samples
    wanted = split or "test"
    if dataset.splits.get(wanted):
        return wanted, dataset.splits[wanted]
    if isinstance(detector, Detector) and (rows := _own_split(dataset, wanted, detector)):
        note(f"The detector was trained on this data; scoring the {wanted} split that it made.")
        return wanted, rows
    if split:
        names = ", ".join(dict.fromkeys([*dataset.splits, "all"]))
        raise InputError(f"{dataset.name} has no {split} split; choose from {names}")
    if "valid" in dataset.splits:
        return "valid", dataset.splits["valid"]
    return "all", dataset.samples


def _own_split(dataset: Dataset, wanted: str, detector: Detector) -> list[Sample]:
    """Rows that were added to the table since count as test rows."""
    if wanted not in SPLITS:
        return []
    if detector.manifest.data.fingerprint == fingerprint(dataset.samples):
        return with_splits(dataset, detector.config.seed).splits[wanted]
    if "train" not in detector.seen:
        return []
    hashes = row_hashes(dataset.samples)
    if np.isin(detector.seen["train"], hashes).mean() < _SAME_TABLE:
        return []
    parts = np.full(len(hashes), "test", dtype=object)
    for part in ("valid", "adapted", "train"):
        parts[np.isin(hashes, detector.seen.get(part, []))] = part
    return [sample for sample, part in zip(dataset.samples, parts, strict=True) if part == wanted]


def warn_if_seen(detector: Predictor, samples: Sequence[Sample], data: str, split: str) -> None:
    if not isinstance(detector, Detector) or split == "train":
        return
    if not detector.seen:
        if split == "all" and Path(data).name == Path(detector.manifest.data.name).name:
            warn(f"the detector was trained on a table called {data}; rows of that flatter it")
        return
    hashes = row_hashes(samples)
    for part, verb in (("train", "trained on"), ("adapted", "adapted to")):
        if count := int(np.isin(hashes, detector.seen.get(part, [])).sum()):
            warn(
                f"the detector was {verb} {count:,} of these {len(samples):,} rows, "
                "which flatter it; its card has fair scores"
            )
