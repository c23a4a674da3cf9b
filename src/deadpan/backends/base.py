"""The one thing that loads and runs a detector's networks. It has an ONNX and a torch form."""

import hashlib
import shutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from deadpan.backends.inputs import Frozen, Inputs
from deadpan.config import EncoderConfig
from deadpan.encoders.base import Arrays, Blueprint, Item, Preparer
from deadpan.encoders.registry import build_preparer
from deadpan.errors import require
from deadpan.store.folder import network_files, weight_files
from deadpan.store.manifest import Manifest


class Backend(ABC):
    def __init__(self, device: str | None, exported: Path | None = None) -> None:
        """`exported` is the folder that holds the tokenizers, where they are not the hub's."""
        self.asked_device, self._exported = device, exported
        self.preparers: dict[str, Preparer] = {}
        self.frozen: dict[str, Frozen] = {}
        self._picture_preparers: dict[str, Preparer] = {}

    @abstractmethod
    def outputs(self, items: Sequence[Item], also: Collection[str] = ()) -> dict[str, np.ndarray]:
        """The network's named outputs, with a row for each item, and those of `also` that it has.

        Sarcasm is one uncalibrated log-odds, and a head its logits, which are NaN without a text.
        """

    @abstractmethod
    def run(self, blueprint: Blueprint, rows: Sequence[Arrays]) -> list[np.ndarray]:
        """The output for each row of a network that works before the detector's own."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of the weights, which equals that of their files."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the weights into `folder`."""

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.preparers, self.frozen)

    def restore_preparers(self, manifest: Manifest) -> None:
        assert manifest.config is not None
        for stream, settings in manifest.config.streams.items():
            self.preparers[stream] = build_preparer(stream, settings, self._exported, self.run)
            self.preparers[stream].state = manifest.state.get(stream, {})

    def picture_preparer(self, network: str, settings: EncoderConfig) -> Preparer:
        """For a step's own network. Made at its first use, so that text alone downloads nothing."""
        from deadpan.encoders.vision.image import ImagePreparer

        if network not in self._picture_preparers:
            self._picture_preparers[network] = ImagePreparer(network, settings, self._exported)
        return self._picture_preparers[network]


def open_backend(
    folder: Path | None, manifest: Manifest, device: str | None, batch_size: int | None
) -> Backend:
    """In the form that the detector was saved for, whatever the device."""
    if manifest.backend == "torch":
        require("torch", "transformers")
    kind = resolve_name(f"deadpan.backends.{manifest.backend}:{manifest.backend.title()}Backend")
    backend: Backend = kind.load(folder, manifest, device, batch_size)
    return backend


class LazyBackend:
    """Opens a backend at the first call, so that a member that is never asked costs nothing."""

    def __init__(self, opened: Backend | None, open_it: Callable[[], Backend]) -> None:
        self.opened, self._open, self._opening = opened, open_it, threading.Lock()
        self._fingerprint: str | None = None

    def __call__(self) -> Backend:
        with self._opening:
            self.opened = self.opened or self._open()
            return self.opened

    def fingerprint(self, folder: Path | None) -> str:
        if self.opened or folder is None:
            return self().fingerprint
        self._fingerprint = self._fingerprint or fingerprint_of_files(folder)
        return self._fingerprint

    def save(self, source: Path | None, target: Path) -> None:
        if self.opened or source is None:
            self().save(target)
        else:
            copy_network(source, target)


def fingerprint_of_files(folder: Path) -> str:
    def hashed(file: Path) -> bytes:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").digest()

    return fingerprint_of(map(hashed, weight_files(folder)))


def fingerprint_of(hashes: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:32]


def copy_network(source: Path, target: Path) -> None:
    for file in network_files(source):
        shutil.copyfile(file, target / file.name)
