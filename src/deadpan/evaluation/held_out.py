"""Which rows `evaluate` scores, and whether the detector has met them before."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from deadpan.data.fingerprint import fingerprint
from deadpan.data.labelled import SPLITS, Dataset
from deadpan.data.splits import with_splits
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.io.cells import SPLIT_NAMES
from deadpan.predictor import Predictor
from deadpan.progress import note
from deadpan.sample import Sample
from deadpan.store.seen import LEARNED, are_among

_SAME_TABLE = 0.9  # a table that holds this share of the training rows is the one trained on


def rows_to_score(
    dataset: Dataset, split: str | None, predictors: Sequence[Predictor]
) -> tuple[str, list[Sample]]:
    """The split's name and rows. Where a detector made splits of its own, those count."""
    if not dataset.samples:
        raise InputError(f"{dataset.name} has no rows to evaluate")
    picked: list[Predictor | None] = [each.pick(dataset.samples[0]) for each in predictors]
    split = split and SPLIT_NAMES.get(split.lower(), split.lower())
    splits = [found for each in picked or [None] if (found := _choose_split(dataset, split, each))]
    if not splits:
        names = ", ".join(dict.fromkeys([*dataset.splits, "all"]))
        raise InputError(f"{dataset.name} has no {split} split; choose from {names}")
    return min(splits, key=lambda found: len(found[1]))


def unseen(
    rows: list[Sample], dataset: Dataset, predictors: Sequence[Predictor], keep: bool
) -> tuple[list[Sample], int]:
    """The `rows` that no predictor learned from, or with `keep` all; and how many were learned."""
    seen = np.zeros(len(rows), bool)
    for predictor in predictors:
        seen |= _learned_from(predictor, rows, dataset)
    who = "one of the detectors" if len(predictors) > 1 else "the detector"
    told = f"{who} learned from {seen.sum():,} of these {len(rows):,} rows"
    if seen.all() and not keep:
        raise InputError(f"{told}; give rows that it has not seen, or add `keep_seen`")
    if seen.any():
        warn(f"{told}, which {'flatter it' if keep else 'are left out'}")
    return rows if keep else list(compress(rows, ~seen)), int(seen.sum())


def _choose_split(
    dataset: Dataset, split: str | None, detector: Predictor | None
) -> tuple[str, list[Sample]] | None:
    if split == "all":
        return split, dataset.samples
    wanted = split or "test"
    if dataset.splits.get(wanted):
        return wanted, dataset.splits[wanted]
    if isinstance(detector, Detector) and (rows := _own_split(dataset, wanted, detector)):
        note(f"The detector was trained on this data; scoring the {wanted} split that it made.")
        return wanted, rows
    if split:
        return None
    if "valid" in dataset.splits:
        return "valid", dataset.splits["valid"]
    return "all", dataset.samples


def _own_split(dataset: Dataset, wanted: str, detector: Detector) -> list[Sample]:
    """Rows that were added to the table since count as test rows."""
    if wanted not in SPLITS:
        return []
    if detector.manifest.data.fingerprint == fingerprint(dataset.samples):
        return with_splits(dataset, detector.config.seed).splits[wanted]
    rows = dataset.samples
    learned, held = (are_among(rows, detector.seen, *p) for p in (["train", "adapted"], ["valid"]))
    if not learned.any() or learned.sum() < _SAME_TABLE * detector.manifest.data.sizes.get(
        "train", np.inf
    ):
        return []
    parts = np.where(learned, "train", np.where(held, "valid", "test"))
    return [sample for sample, part in zip(rows, parts, strict=True) if part == wanted]


def _learned_from(predictor: Predictor, samples: Sequence[Sample], dataset: Dataset) -> np.ndarray:
    """For each of `samples`, which are of `dataset`, whether it or a member learned from it."""
    found = np.zeros(len(samples), bool)
    if not isinstance(predictor, Detector):
        return found
    for member in predictor.members.values():
        found |= _learned_from(member, samples, dataset)
    manifest = predictor.manifest
    if not predictor.seen and manifest.config:  # its record is of whole tables only
        whole = fingerprint(dataset.samples)
        if manifest.adaptation and manifest.adaptation.fingerprint == whole:
            found |= _are_in(samples, [rows for n, rows in dataset.splits.items() if n != "test"])
        if manifest.data.fingerprint == whole:
            found |= _are_in(samples, [with_splits(dataset, manifest.config.seed).splits["train"]])
        elif "all" in dataset.splits and Path(dataset.name).name == Path(manifest.data.name).name:
            warn(f"the detector was trained on a table called {dataset.name}; its rows flatter it")
    return found | are_among(samples, predictor.seen, *LEARNED)


def _are_in(samples: Sequence[Sample], parts: Sequence[Sequence[Sample]]) -> np.ndarray:
    return np.isin(list(map(id, samples)), [id(sample) for part in parts for sample in part])
