"""What a detector needs from the runtime that does its arithmetic: torch or ONNX."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from deadpan.config import Config
from deadpan.encoders.base import Item, Preparer, Runtime
from deadpan.encoders.inputs import Frozen
from deadpan.encoders.registry import build_preparer

ONNX_FILES = ("*.onnx", "*.tokenizer.json", "*.framing.json", "*.speech.json", "*.borrowed.json")

State = Mapping[str, dict[str, Any]]  # for each stream, what its preparer learned


class Engine(Protocol):
    """A detector's encoders and model. Its `runtime` runs the networks that come before them."""

    preparers: dict[str, Preparer]
    frozen: dict[str, Frozen]

    @property
    def runtime(self) -> Runtime: ...

    @property
    def fingerprint(self) -> str:
        """A hash of the weights."""

    def margins(self, items: Sequence[Item]) -> np.ndarray:
        """The uncalibrated log-odds of sarcasm for any number of items, in their order."""

    def margins_and_means(self, items: Sequence[Item], stream: str) -> np.ndarray:
        """[items, 1 + width]: each margin, then the mean of `stream`'s vectors, or zeros."""

    def save(self, folder: Path) -> None:
        """Write the weights into `folder`."""


def restore_preparers(
    config: Config, state: State, runtime: Runtime, exported: Path | None = None
) -> dict[str, Preparer]:
    preparers = {}
    for stream, settings in config.streams.items():
        preparers[stream] = build_preparer(stream, settings, exported, runtime)
        preparers[stream].state = state.get(stream, {})
    return preparers
