"""The contract of an encoder. This module does not import torch.

A stream reaches a model in two steps. A `Preparer` turns one Sample into arrays. Where the stream
has weights that could be trained, an `Encoder` (see `network.py`) turns a padded batch of those
arrays into vectors. A fixed feature extractor needs only the first step: it returns `vectors`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.config.streams import modality_of
from deadpan.errors import InputError
from deadpan.hashing import digest
from deadpan.sample import Sample
from deadpan.store.cache import Arrays

if TYPE_CHECKING:
    from deadpan.encoders.network import Encoder

# What a sample has for each of its streams. An absent stream has no entry.
Item = dict[str, Arrays]

VECTORS = "vectors"  # [length, width], float32: the arrays are already features
TRUNCATED = "truncated"  # present, as a one-element array, when input was cut to fit


class Blueprint(NamedTuple):
    """A network that is never tuned. `build` makes its torch module from its stored weights."""

    name: str
    build: Callable[[Mapping[str, Any]], Any]


# A backend's way to run one: the network's output for each row, whose arrays it takes by name.
RunNetwork = Callable[[Blueprint, Sequence[Arrays]], list[np.ndarray]]


class Preparer(ABC):
    """Turns the part of a Sample that `stream` reads into arrays. Called from one thread."""

    # Part of the cache key: raise it when the same input would give other arrays.
    version: ClassVar[int] = 1
    # Whether the features cost more to compute than to read back from the cache.
    worth_caching: ClassVar[bool] = True
    # Whether it runs without torch and the network, given what `export_files` wrote.
    portable: ClassVar[bool] = False
    # Set by `build_preparer`, for an extractor that needs a network of its own.
    run_network: RunNetwork

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        """`folder` is given in an exported detector, and holds what `export_files` wrote."""
        self.stream = stream
        # With a pretrained model, subclasses keep `pretrained.pin(config)` here instead.
        self.config = config
        # What `fit` learned, as JSON values. It is saved with the detector.
        self.state: dict[str, Any] = {}

    @abstractmethod
    def identify(self, sample: Sample) -> str | None:
        """A string that is equal only for equal input, or None if the stream is absent."""

    @abstractmethod
    def prepare(self, sample: Sample) -> Arrays:
        """Arrays for a sample that `identify` accepted. Raises InputError for a bad one.

        Batches are padded along the first axis only.
        """

    def reads(self, sample: Sample) -> set[str]:
        """The modalities of `sample` that go into its arrays."""
        return {modality_of(self.stream)}

    def fits(self, text: str) -> bool:
        """Whether all of `text` would be read."""
        return TRUNCATED not in self.prepare(Sample(text))

    @property
    def has_encoder(self) -> bool:
        return type(self).build_encoder is not Preparer.build_encoder

    @property
    def width(self) -> int:
        """The width of `vectors`, for a preparer that returns them."""
        raise NotImplementedError

    def fit(self, samples: Sequence[Sample]) -> None:  # noqa: B027
        """Learn `state`, such as a vocabulary, from the training samples."""

    def build_encoder(self) -> Encoder | None:
        """The torch module that follows, if `prepare` does not return `vectors`."""
        return None

    def export_files(self, folder: Path) -> None:  # noqa: B027
        """Write what a portable preparer needs in place of the hub."""

    def networks(self) -> list[tuple[Blueprint, list[Arrays]]]:
        """Those that a portable one gives to the backend, each with inputs of two lengths."""
        return []

    def signature(self) -> str:
        """Equal only for preparers that give equal arrays."""
        settings = self.config.model_dump(exclude_defaults=True)
        return digest([self.version, settings, self.state, local_version(self.config.name)])


def local_version(name: str | None) -> list[tuple[str, int, int]]:
    """A local model has no revision, so its files' sizes and times stand in for one."""
    if name is None or not Path(name).exists():
        return []
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else [Path(name)]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def check_pooling(stream: str, config: EncoderConfig, *offered: str) -> None:
    if config.pooling not in offered:
        raise InputError(
            f"setting encoders.{stream}.pooling: a {config.kind} encoder offers "
            f"{', '.join(offered)}, not {config.pooling}"
        )


def length_of(arrays: Arrays) -> int:
    return max(len(array) for array in arrays.values())


def pad(rows: Sequence[Mapping[str, np.ndarray]]) -> Arrays:
    """Stack each named array, padding its first axis with zeros."""
    batch = {}
    for name, first in rows[0].items():
        if name == TRUNCATED:
            continue
        longest = max(len(row[name]) for row in rows)
        batch[name] = np.zeros((len(rows), longest, *first.shape[1:]), first.dtype)
        for index, row in enumerate(rows):
            batch[name][index, : len(row[name])] = row[name]
    return batch


def pad_vectors(rows: Sequence[Arrays]) -> tuple[np.ndarray, np.ndarray]:
    """The padded `vectors` of the rows, and the mask of their real positions."""
    vectors = pad(rows)[VECTORS]
    lengths = np.array([len(row[VECTORS]) for row in rows])
    return vectors, np.arange(vectors.shape[1]) < lengths[:, None]
