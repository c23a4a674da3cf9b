"""Opens a folder's ONNX graphs, and shares their work among the cores."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from deadpan.encoders.base import Arrays, Blueprint, pad
from deadpan.errors import DeadpanError, InputError, warn
from deadpan.runtime.borrowed import Borrowing, borrowed_by
from deadpan.runtime.ocr import Ocr, open_ocr
from deadpan.runtime.providers import CUDA, choose_providers, core_count

if TYPE_CHECKING:
    from deadpan.runtime.whisper import Whisper

T = TypeVar("T")
R = TypeVar("R")

# On a CPU the fused kernel takes five times as long as the sum and the norm apart.
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]
_ROWS_AT_ONCE = 4


class OnnxRuntime:
    """On a CPU, each core runs whole batches on its own, which beats splitting one product."""

    def __init__(self, folder: Path, device: str | None, scales_by_batch: bool = False) -> None:
        self.scales_by_batch = scales_by_batch
        self.folder, self._device = folder.resolve(), device
        self._providers = choose_providers(device)
        self.on_cpu = len(self._providers) == 1
        self._sessions: dict[str, Any] = {}
        self._opening = threading.Lock()

    def session(self, name: str) -> Any:
        with self._opening:
            if name not in self._sessions:
                self._sessions[name] = self._open(self.folder / f"{name}.onnx")
            return self._sessions[name]

    def _open(self, file: Path) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        if not self.on_cpu:
            onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # planned for one shape, and ours keep changing
        try:
            session = onnxruntime.InferenceSession(
                file, options, providers=self._providers, disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{file} cannot be loaded ({cause}); export it again") from error
        session.disable_fallback()
        if not self.on_cpu and CUDA not in session.get_providers():
            cause = "onnxruntime could not start CUDA; docs/install.md has an install that can"
            if self._device:
                raise DeadpanError(cause)
            warn(f"running on the CPU: {cause}")
            self._providers, self.on_cpu = choose_providers("cpu"), True
        return Borrowing(session, weights) if (weights := borrowed_by(file)) else session

    def run(self, blueprint: Blueprint, rows: Sequence[Arrays]) -> list[np.ndarray]:
        """The rows are of one shape. A few at once are a large enough product."""
        session, indices = self.session(blueprint.name), list(range(len(rows)))
        size = 1 if self.scales_by_batch else min(_ROWS_AT_ONCE, -(-len(rows) // core_count()) or 1)
        batches = [indices[start : start + size] for start in indices[::size]]
        return self.share(lambda batch: list(session.run(None, pad(batch))[0]), rows, batches)

    def share(
        self, work: Callable[[list[T]], Sequence[R]], rows: Sequence[T], batches: list[list[int]]
    ) -> list[R]:
        """`work` on each batch of indices, with the results in the order of `rows`."""
        workers = _workers(os.getpid(), core_count() if self.on_cpu else 1)
        done = workers.map(work, ([rows[index] for index in batch] for batch in batches))
        results: dict[int, R] = {}
        for batch, values in zip(batches, done, strict=True):
            results.update(zip(batch, values, strict=True))
        return [results[index] for index in range(len(rows))]

    def whisper(self, name: str) -> Whisper:
        from deadpan.runtime.whisper import open_whisper

        return open_whisper(name, self._device)

    def ocr(self) -> Ocr:
        return open_ocr(self._device)


@cache
def _workers(process: int, count: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork inherits a pool but not its threads."""
    return ThreadPoolExecutor(count, "deadpan-onnx")
