"""Opens a folder's ONNX graphs, and shares their work among the cores."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from deadpan.encoders.base import Arrays, Blueprint, pad
from deadpan.errors import InputError, require
from deadpan.runtime.ocr import Ocr

if TYPE_CHECKING:
    from deadpan.runtime.torch_runtime import TorchRuntime
    from deadpan.runtime.whisper import Whisper

T = TypeVar("T")
R = TypeVar("R")

# On a CPU the fused kernel takes five times as long as the sum and the norm apart.
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]


class OnnxRuntime:
    """On a CPU, each core runs whole batches on its own, which beats splitting one product."""

    def __init__(self, folder: Path, device: str | None) -> None:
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
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # planned for one shape, and ours keep changing
        try:
            return onnxruntime.InferenceSession(
                file, options, providers=self._providers, disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{file} cannot be loaded ({cause}); export it again") from error

    def run(self, blueprint: Blueprint, rows: Sequence[Arrays]) -> list[np.ndarray]:
        """One at a time: a picture alone is a large enough product."""
        session = self.session(blueprint.name)
        batches = [[index] for index in range(len(rows))]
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
        return self._torch.whisper(name)

    def ocr(self) -> Ocr:
        return open_ocr(self._device)

    @cached_property
    def _torch(self) -> TorchRuntime:
        require("torch", "transformers")
        from deadpan.runtime.torch_runtime import TorchRuntime

        return TorchRuntime(self._device)


@cache
def _workers(process: int, count: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork inherits a pool but not its threads."""
    return ThreadPoolExecutor(count, "deadpan-onnx")


@cache
def open_ocr(device: str | None) -> Ocr:
    """It always runs in onnxruntime, so on a GPU only where that offers CUDA."""
    kind, _, index = (device or "").partition(":")
    return Ocr(int(index or 0) if kind == "cuda" and _has_cuda() else None)


def _has_cuda() -> bool:
    import onnxruntime

    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def choose_providers(device: str | None) -> list[Any]:
    kind, _, index = (device or "").partition(":")
    if kind in ("", "cuda") and _has_cuda():
        return [("CUDAExecutionProvider", {"device_id": int(index or 0)}), "CPUExecutionProvider"]
    if kind in ("", "cpu"):
        return ["CPUExecutionProvider"]
    raise InputError(
        f"onnxruntime does not offer {device} here; use cpu, or install onnxruntime-gpu"
    )


def core_count() -> int:
    """The cores that this process may use. As in torch, `OMP_NUM_THREADS` overrides it."""
    if (setting := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
