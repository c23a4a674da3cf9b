"""Seeded, stratified splits that keep duplicates together."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from deadpan.data.grouping import DUPLICATE_KEYS, TOO_FEW_DISTINCT, owners, without_copies
from deadpan.data.labelled import SPLITS, Dataset
from deadpan.errors import InputError, warn
from deadpan.sample import Sample

HELD_SHARE = 0.1
_DRAWS = 20


def with_splits(dataset: Dataset, seed: int = 0) -> Dataset:
    """`dataset` with train, valid and test; a missing one takes a tenth of the training rows."""
    splits = {name: split for name, split in dataset.splits.items() if split}
    train = splits.pop("all", []) + splits.get("train", [])
    if not train:
        raise InputError(f"{dataset.name} has no training rows; add a train split")
    if len({sample.label for sample in train} - {None}) == 1:
        raise InputError(
            f"{dataset.name}: every training row has the label {max(s.label or 0 for s in train)}; "
            "add rows of the other class"
        )
    size = HELD_SHARE * len(train)
    for name in ("test", "valid"):
        if name not in splits:
            classes = Counter(sample.label for sample in train if sample.label is not None)
            if min(classes.values(), default=len(train) - 1) < 2:
                raise InputError(
                    f"{dataset.name} has too few rows to split; give at least 3 of each class"
                )
            train, splits[name] = hold_out(train, size / len(train), seed)
    splits["train"] = train
    return replace(dataset, splits={name: splits[name] for name in SPLITS})


def hold_out(
    samples: Sequence[Sample], share: float, seed: int = 0, by: str | None = None
) -> tuple[list[Sample], list[Sample]]:
    """Split into the rest and about `share` of each class, both in their first order.

    With `by`, whole speakers or groups are held out, and the rest loses its copies of their rows.
    """
    if not 0 < share < 1:
        raise InputError(f"the share to hold out must lie between 0 and 1, not {share}")
    if len(samples) < 2:
        raise InputError("too few rows to hold any out; add more")
    labels = [sample.label for sample in samples]
    if by:
        held, _ = _draw(owners(samples, by), labels, share, seed)
    else:
        for key in DUPLICATE_KEYS:
            held, fits = _draw(map(key, samples), labels, share, seed)
            if fits:
                break
        else:
            if len(set(map(DUPLICATE_KEYS[-1], samples))) < len(samples):
                warn(TOO_FEW_DISTINCT)
            held, _ = _draw(range(len(samples)), labels, share, seed)
    rest = [sample for index, sample in enumerate(samples) if index not in held]
    taken = [sample for index, sample in enumerate(samples) if index in held]
    return without_copies(rest, taken) if by else rest, taken


def _draw(
    keys: Iterable[Hashable], labels: Sequence[int | None], share: float, seed: int
) -> tuple[set[int], bool]:
    """Indices of whole clusters near `share` of each label, and whether both sides have each."""
    members: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        members.setdefault(key, []).append(index)
    clusters = list(members.values())
    totals = Counter(labels)
    wanted = {label: max(1, round(share * total)) for label, total in totals.items()}
    shuffler = random.Random(seed)
    best: tuple[tuple[int, int], list[int]] | None = None
    for _ in range(_DRAWS):
        shuffler.shuffle(clusters)
        held = _fill(clusters, labels, wanted)
        counts = Counter(labels[index] for index in held)
        one_sided = sum(not 0 < counts[label] < total for label, total in totals.items())
        if not one_sided:
            return set(held), True
        miss = (one_sided, sum(abs(counts[label] - wanted[label]) for label in totals))
        if best is None or miss < best[0]:
            best = miss, held
    assert best is not None
    return set(best[1]), False


def _fill(
    clusters: Sequence[list[int]], labels: Sequence[int | None], wanted: dict[int | None, int]
) -> list[int]:
    """Take each cluster that brings the counts nearer, then the smallest with a missing label."""
    lacking = dict(wanted)
    held: list[int] = []
    passed = []
    for cluster in clusters:
        after = dict(lacking)
        for index in cluster:
            after[labels[index]] -= 1
        if sum(map(abs, after.values())) < sum(map(abs, lacking.values())):
            held += cluster
            lacking = after
        else:
            passed.append(cluster)
    for label in wanted:
        options = [cluster for cluster in passed if any(labels[i] == label for i in cluster)]
        if len(options) > 1 and not any(labels[index] == label for index in held):
            smallest = min(options, key=len)
            passed.remove(smallest)
            held += smallest
    return held or min(clusters, key=len)
