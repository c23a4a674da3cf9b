"""What a detector needs from the runtime that does its arithmetic: torch or ONNX."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from deadpan.detector.storage import Manifest
from deadpan.encoders.base import Arrays, Item, Preparer
from deadpan.encoders.inputs import Frozen
from deadpan.encoders.registry import build_preparer


class Engine(Protocol):
    preparers: dict[str, Preparer]
    frozen: dict[str, Frozen]

    @property
    def tagger_preparer(self) -> Preparer: ...

    @property
    def fingerprint(self) -> str: ...

    def margins(self, items: Sequence[Item]) -> np.ndarray:
        """The uncalibrated log-odds of sarcasm for any number of items, in their order."""

    def tag_scores(self, pictures: Sequence[Arrays]) -> np.ndarray:
        """[pictures, tag words]."""

    def save(self, folder: Path) -> None: ...


def restore_preparers(manifest: Manifest, exported: Path | None = None) -> dict[str, Preparer]:
    preparers = {}
    for stream, config in manifest.config.streams.items():
        preparers[stream] = build_preparer(stream, config, exported)
        preparers[stream].state = manifest.state.get(stream, {})
    return preparers
