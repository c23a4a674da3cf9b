"""A labelled data set in its splits."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from deadpan.sample import Sample

CHOSEN = "chosen"  # the group of rows that were picked for what they teach, and not at random
SPLITS = ("train", "valid", "test")


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


class OfficialFold(NamedTuple):
    name: str
    test_ids: frozenset[str]


class Origin(NamedTuple):
    """Where a sample was read. It holds the sample, so that its `id()` is not reused."""

    sample: Sample
    position: int
    source: str
    row: int


@dataclass(frozen=True)
class Dataset:
    """Splits are "train", "valid" and "test", or the one split "all" where the data has none.

    `counts` tells what became of the rows: "read", "filtered", "blank", "empty", and "missing
    image" and the like for a public corpus. `protocols` are a corpus's own folds, and `folder` is
    where it lies.
    """

    name: str
    splits: dict[str, list[Sample]] = field(repr=False)
    counts: Counter[str] = field(default_factory=Counter)
    protocols: dict[str, list[OfficialFold]] = field(default_factory=dict, repr=False)
    origins: dict[int, Origin] = field(default_factory=dict, repr=False, compare=False)
    folder: Path | None = None

    @property
    def samples(self) -> list[Sample]:
        """Every sample, in file order."""
        samples = [sample for split in self.splits.values() for sample in split]
        if all(id(sample) in self.origins for sample in samples):
            samples.sort(key=lambda sample: self.origins[id(sample)].position)
        return samples

    @property
    def public_name(self) -> str:
        """Without its folders, which would tell readers of a card about the user's machine."""
        return Path(self.name).name or self.name

    def filter(self, keep: Callable[[Sample], bool]) -> "Dataset":
        """The samples that `keep` accepts. Official folds shrink with them."""
        splits = {name: list(filter(keep, split)) for name, split in self.splits.items()}
        return replace(self, splits=splits)

    def labelled_for_sarcasm(self) -> "Dataset":
        """Without the rows that are labelled for sentiment alone."""
        return self.filter(lambda sample: sample.label is not None)

    def without_groups(self, *groups: str) -> "Dataset":
        return self.filter(lambda sample: sample.group not in groups)

    def locate(self, sample: Sample) -> str:
        """Where `sample` came from, for a message: its file and row, or its id."""
        origin = self.origins.get(id(sample))
        if origin and origin.sample is sample:
            return f"{origin.source}, row {origin.row}"
        return f"{self.name}, id {sample.id}" if sample.id else self.name
