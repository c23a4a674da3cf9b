"""Cross-validation folds."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from deadpan.data.grouping import DUPLICATE_KEYS, TOO_FEW_DISTINCT, owners, without_copies
from deadpan.data.labelled import Dataset
from deadpan.errors import InputError, warn
from deadpan.sample import Sample

PROTOCOLS = ("stratified", "speaker", "group")
_FEW_GROUPS = 10


@dataclass(frozen=True)
class Fold:
    name: str
    train: list[Sample] = field(repr=False)
    test: list[Sample] = field(repr=False)


def make_folds(dataset: Dataset, protocol: str, k: int = 5, seed: int = 0) -> list[Fold]:
    """Folds over all of `dataset`'s samples.

    "stratified" keeps duplicates together; "speaker" and "group" keep those together, and up to
    ten groups are left out one at a time. A corpus may add its own, such as "dependent".
    """
    samples = dataset.samples
    own = dataset.protocols.get("dependent" if protocol == "official" else protocol)
    if own is not None:
        folds = [
            _fold(name, samples, [sample.id in test_ids for sample in samples])
            for name, test_ids in own
        ]
        if not all(fold.train and fold.test for fold in folds):
            raise InputError(f"{dataset.name} has too few rows left for the {protocol} protocol")
        return folds
    if protocol not in PROTOCOLS:
        known = ", ".join([*PROTOCOLS, *dataset.protocols])
        raise InputError(f"{dataset.name} has no protocol {protocol!r}; choose one of {known}")
    if k < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {k}")
    if protocol == "stratified":
        return _stratified(samples, _duplicate_keys(samples, k, dataset.name), k, seed)
    names = owners(samples, protocol)
    distinct = sorted(set(names))
    if len(distinct) <= (max(k, _FEW_GROUPS) if protocol == "group" else k):
        folds = [_fold(left, samples, [name == left for name in names]) for left in distinct]
    else:
        folds = _stratified(samples, names, k, seed)
    return [Fold(fold.name, without_copies(fold.train, fold.test), fold.test) for fold in folds]


def _fold(name: str, samples: Sequence[Sample], tested: Sequence[bool]) -> Fold:
    fold = Fold(name, [], [])
    for sample, is_tested in zip(samples, tested, strict=True):
        (fold.test if is_tested else fold.train).append(sample)
    return fold


def _duplicate_keys(samples: Sequence[Sample], k: int, name: str) -> Sequence[Hashable]:
    counts = Counter(sample.label for sample in samples)
    if len(counts) < 2 or min(counts.values()) < k:
        raise InputError(f"{name}: {k} folds need at least {k} rows of each class; add more")
    for key in DUPLICATE_KEYS:
        keys = [key(sample) for sample in samples]
        distinct = {(each, sample.label) for each, sample in zip(keys, samples, strict=True)}
        if min(Counter(label for _, label in distinct).values()) >= k:
            return keys
    warn(TOO_FEW_DISTINCT)
    return range(len(samples))


def _stratified(
    samples: Sequence[Sample], keys: Sequence[Hashable], k: int, seed: int
) -> list[Fold]:
    from sklearn.model_selection import StratifiedGroupKFold

    codes: dict[Hashable, int] = {}
    groups = [codes.setdefault(key, len(codes)) for key in keys]
    labels = [sample.label for sample in samples]
    splitter = StratifiedGroupKFold(k, shuffle=True, random_state=seed)
    tests = [set(test) for _, test in splitter.split(labels, labels, groups) if len(test)]
    return [
        _fold(f"fold {number}", samples, [index in test for index in range(len(samples))])
        for number, test in enumerate(tests, 1)
    ]
