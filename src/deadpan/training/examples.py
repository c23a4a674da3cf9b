"""Labelled samples as batches of network input, in bounded memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import TypeVar

import numpy as np
import torch

from deadpan.backends.inputs import Inputs
from deadpan.config.streams import modality_of
from deadpan.encoders.base import Item
from deadpan.encoders.batches import item_length
from deadpan.errors import InputError
from deadpan.io.media.source import shared_clips
from deadpan.models.base import Targets
from deadpan.outputs import CLASSES, SARCASM
from deadpan.progress import progress
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Step, run_steps
from deadpan.store.cache import FeatureCache

T = TypeVar("T")

_KEPT_BYTES = 512 * 2**20
_CHUNK = 512
_CHUNK_WITH_MEDIA = 32
# Batches are drawn from this many batches' worth of shuffled samples, sorted by length.
_BATCHES_PER_POOL = 50
# Text is nearly always there in use, so it is dropped less often than the rest.
_TEXT_DROPOUT_SHARE = 0.25


class Examples:
    """Reads every sample once, which fills the cache. What does not fit in memory is reread."""

    def __init__(
        self,
        samples: Sequence[Sample],
        inputs: Inputs,
        locate: Callable[[Sample], str],
        steps: Sequence[Step] = (),
        kit: Kit | None = None,
    ) -> None:
        self._steps, self._kit = steps, kit or Kit(cache=FeatureCache())
        self.samples, self._inputs, self._locate = samples, inputs, locate
        self._kept: dict[int, Item] = {}
        self.lengths = np.zeros(len(samples), dtype=int)
        self.targets = Targets(
            labels=torch.tensor(list(map(_likelier_label, samples)), dtype=torch.long),
            groups=_numbered(sample.group for sample in samples),
            speakers=_numbered((sample.group, sample.speaker) for sample in samples),
            grades={output: _grades(samples, output) for output in CLASSES},
        )
        self.labels = self.targets.labels.numpy()
        self.judged = self.targets.grades[SARCASM].any(dim=1).numpy()  # the rows with such a label
        self.offsets = np.zeros(len(samples), np.float32)
        groups = self.targets.groups.numpy()[self.judged]
        self.offsets[self.judged] = group_offsets(groups, self.labels[self.judged])
        room = _KEPT_BYTES
        with progress("Encoding", len(samples)) as advance:
            for rows in self.chunks():
                for row, item in zip(rows, self.items(rows), strict=True):
                    self.lengths[row] = item_length(item)
                    room -= sum(a.nbytes for arrays in item.values() for a in arrays.values())
                    if room > 0:
                        self._kept[row] = item
                advance(len(rows))

    def __len__(self) -> int:
        return len(self.samples)

    def chunks(self) -> Iterator[list[int]]:
        """All rows in order, in pieces that fit in memory."""
        media = {"image", "audio", "video"} & set(map(modality_of, self._inputs.preparers))
        size, rows = _CHUNK_WITH_MEDIA if media else _CHUNK, list(range(len(self)))
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def items(self, rows: Sequence[int]) -> list[Item]:
        absent = [row for row in rows if row not in self._kept]
        with shared_clips([self.samples[row] for row in absent]) as samples:
            run_steps(self._steps, cases := list(map(Case.of, samples)), self._kit)
            enriched = self._checked(absent, [case.error or case.sample for case in cases])
            items = self._checked(absent, self._inputs.items(enriched, self._kit.cache))
            read = dict(zip(absent, items, strict=True))
        return [read[row] if row in read else self._kept[row] for row in rows]

    def _checked(self, rows: Sequence[int], results: Sequence[T | InputError]) -> list[T]:
        for row, result in zip(rows, results, strict=True):
            if isinstance(result, InputError):
                raise InputError(f"{self._locate(self.samples[row])}: {result}") from result
        return [result for result in results if not isinstance(result, InputError)]

    def batches(self, size: int, random: np.random.Generator) -> list[list[int]]:
        """One epoch of shuffled batches, each of similar lengths."""
        order = random.permutation(len(self))
        pool_size = size * min(_BATCHES_PER_POOL, max(1, len(self) // (8 * size)))
        batches = []
        for start in range(0, len(order), pool_size):
            pool = order[start : start + pool_size]
            pool = pool[np.argsort(self.lengths[pool], kind="stable")].tolist()
            batches += [pool[first : first + size] for first in range(0, len(pool), size)]
        return [batches[index] for index in random.permutation(len(batches))]


def drop_modalities(item: Item, rate: float, random: np.random.Generator) -> Item:
    """`item` with each modality masked out by chance, but never all of them."""
    dropped = {
        modality
        for modality in sorted(set(map(modality_of, item)))
        if random.random() < rate * (_TEXT_DROPOUT_SHARE if modality == "text" else 1)
    }
    return {s: arrays for s, arrays in item.items() if modality_of(s) not in dropped} or item


def group_offsets(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each sample, the log-odds of sarcasm in its group.

    A group of one class gets 0: its true odds would leave nothing to learn from it.
    """
    sarcastic, sincere = (np.bincount(groups, part)[groups] for part in (labels, 1 - labels))
    mixed = (sarcastic > 0) & (sincere > 0)
    return np.log(np.where(mixed, sarcastic, 1) / np.where(mixed, sincere, 1)).astype(np.float32)


def _likelier_label(sample: Sample) -> int:
    grades = sample.grades.get(SARCASM, (1, 0))
    return int(grades[1] > grades[0]) if sample.label is None else sample.label


def _grades(samples: Sequence[Sample], output: str) -> torch.Tensor:
    unknown = [0.0] * len(CLASSES[output])
    known = [sample.target(output) or unknown for sample in samples]
    return torch.tensor(known, dtype=torch.float32).reshape(-1, len(unknown))


def _numbered(values: Iterable[Hashable]) -> torch.Tensor:
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return torch.tensor([numbers[value] for value in values], dtype=torch.long)
