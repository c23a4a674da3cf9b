"""The contract of an enricher. This module does not import torch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from deadpan.config import EncoderConfig
from deadpan.encoders.base import Arrays, Blueprint, Runtime
from deadpan.errors import InputError
from deadpan.runtime.providers import core_count
from deadpan.sample import Sample

_MOST_PICTURES_AT_ONCE = 4  # each may be held at full size


@dataclass(frozen=True)
class Host:
    """What a detector lends to its enrichers."""

    runtime: Runtime
    open_detector: Callable[[str | Path], Any]  # loads another one, on the same device
    fingerprint: Callable[[], str] = str  # of the trained weights
    folder: Path | None = None  # where it was loaded from
    exported: bool = False
    bundled: bool = False
    tag_words: Sequence[str] = field(default_factory=list)
    ocr: bool = True


class Enricher(ABC):
    """Fills one part of a batch of Samples from another. Threads may share it."""

    reads: ClassVar[str]  # the modality that it starts from
    # A modality that it fills in place of `reads`, which then gets the credit in a Prediction.
    stands_in_as: ClassVar[str | None] = None
    # Whether a model learns from what it makes. Otherwise training data must hold that part.
    in_training: ClassVar[bool] = False

    def __init__(self, name: str, config: EncoderConfig, host: Host) -> None:
        """`name` is its key in `Sample.derived`, and its field of a Prediction if there is one."""
        self.name, self.config, self.host = name, config, host

    @abstractmethod
    def identify(self, sample: Sample) -> str | None:
        """A string that is equal only for equal input, or None if there is nothing to do."""

    @abstractmethod
    def derive(self, samples: Sequence[Sample]) -> Sequence[Arrays | InputError]:
        """For each of some distinct samples, what it makes, in a form that can be cached."""

    @abstractmethod
    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        """`sample` with the part filled in, through `Sample.enriched`."""

    @abstractmethod
    def signature(self) -> str:
        """Equal only for enrichers that derive equal arrays."""

    def doubts(self, sample: Sample) -> list[str]:
        """Warnings about what it left undone in an enriched `sample`."""
        return []

    def store(self, folder: Path) -> None:  # noqa: B027
        """Write what it needs beside the weights into a detector's folder."""

    def export(
        self, folder: Path, samples: Sequence[Sample]
    ) -> list[tuple[Blueprint, list[Arrays]]]:
        """Write what an export needs, and give its networks with their input for `samples`."""
        return []


def on_each_picture(
    work: Callable[[Sample], Arrays], samples: Sequence[Sample]
) -> list[Arrays | InputError]:
    """`work` on several cores. A bad picture gives its error, and the rest go on."""

    def attempt(sample: Sample) -> Arrays | InputError:
        try:
            return work(sample)
        except InputError as error:
            return error

    with ThreadPoolExecutor(min(core_count(), _MOST_PICTURES_AT_ONCE), "deadpan-picture") as pool:
        return list(pool.map(attempt, samples))
