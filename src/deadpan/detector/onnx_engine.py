"""Runs an exported detector in onnxruntime, with no torch and no network."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from deadpan.detector.engine import restore_preparers
from deadpan.detector.storage import Manifest
from deadpan.encoders.base import VECTORS, Arrays, Item, Preparer, length_of, pad, pad_vectors
from deadpan.encoders.image import ImagePreparer
from deadpan.encoders.inputs import BATCH_SIZE, Frozen, batches_by_length, item_length
from deadpan.errors import InputError, require_extra

MODEL_GRAPH = "model"
TAGGER_GRAPH = "tagger"
# Only these are quantised; the rest are small, and stay exact.
HEAVY_KINDS = ("text", "image")

T = TypeVar("T")
R = TypeVar("R")


class OnnxEngine:
    """On a CPU, each core runs whole samples on its own, which beats splitting one product."""

    def __init__(self, folder: Path, manifest: Manifest, device: str | None) -> None:
        require_extra("onnx", "onnxruntime")
        self._folder, self._manifest = folder.resolve(), manifest
        self._providers = choose_providers(device)
        self.preparers = restore_preparers(manifest, self._folder)
        self.frozen: dict[str, Frozen] = {}
        self._encoders = {stream: self._open(stream) for stream in self.preparers}
        self._model = self._open(MODEL_GRAPH)
        on_cpu = len(self._providers) == 1
        self._workers = ThreadPoolExecutor(core_count() if on_cpu else 1, "deadpan-onnx")
        self._batch_size = 16 if on_cpu else 4 * BATCH_SIZE
        # Dynamic int8 scales by the largest value in a batch. One sample at a time, a verdict
        # cannot depend on its neighbours, and nothing is spent on padding.
        self._heavy_batch_size = 1 if manifest.precision == "int8" else self._batch_size

    def _open(self, name: str) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # planned for one shape, and ours keep changing
        file = self._folder / f"{name}.onnx"
        try:
            return onnxruntime.InferenceSession(file, options, providers=self._providers)
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{file} cannot be loaded ({cause}); export it again") from error

    @cached_property
    def _tagger(self) -> Any:
        return self._open(TAGGER_GRAPH)

    @cached_property
    def tagger_preparer(self) -> Preparer:
        assert self._manifest.config.tagger is not None
        return ImagePreparer(TAGGER_GRAPH, self._manifest.config.tagger, self._folder)

    @cached_property
    def fingerprint(self) -> str:
        hasher = hashlib.sha256()
        for file in sorted(self._folder.glob("*.onnx")):
            with file.open("rb") as graph:
                hasher.update(hashlib.file_digest(graph, "sha256").digest())
        return hasher.hexdigest()[:32]

    def margins(self, items: Sequence[Item]) -> np.ndarray:
        lengths = [item_length(item) for item in items]
        return np.array(self._in_batches(self._margins, items, lengths, self._batch_size))

    def tag_scores(self, pictures: Sequence[Arrays]) -> np.ndarray:
        tagger = self._tagger

        def scores(batch: list[Arrays]) -> list[np.ndarray]:
            return list(tagger.run(None, pad(batch))[0])

        lengths = [length_of(picture) for picture in pictures]
        return np.array(self._in_batches(scores, pictures, lengths, self._heavy_batch_size))

    def _in_batches(
        self, work: Callable[[list[T]], list[R]], rows: Sequence[T], lengths: list[int], size: int
    ) -> list[R]:
        # A few rows are still shared among all the workers.
        size = min(size, max(1, -(-len(rows) // core_count())))
        batches = list(batches_by_length(lengths, size))[::-1]
        done = self._workers.map(work, ([rows[index] for index in batch] for batch in batches))
        results = {
            index: result
            for batch, values in zip(batches, done, strict=True)
            for index, result in zip(batch, values, strict=True)
        }
        return [results[index] for index in range(len(rows))]

    def _margins(self, items: list[Item]) -> list[float]:
        feed: Arrays = {}
        for stream, encoder in self._encoders.items():
            encoded = iter(self._encode(stream, [item[stream] for item in items if stream in item]))
            absent = {VECTORS: np.zeros((1, encoder.get_outputs()[0].shape[-1]), np.float32)}
            vectors, mask = pad_vectors([next(encoded) if stream in i else absent for i in items])
            mask[[stream not in item for item in items]] = False
            feed |= {f"{stream}_vectors": vectors, f"{stream}_mask": mask}
        wanted = {
            graph_input.name: feed[graph_input.name] for graph_input in self._model.get_inputs()
        }
        return list(self._model.run(None, wanted)[0].tolist())

    def _encode(self, stream: str, rows: list[Arrays]) -> list[Arrays]:
        heavy = self.preparers[stream].config.kind in HEAVY_KINDS
        size = self._heavy_batch_size if heavy else self._batch_size
        encoded = []
        for start in range(0, len(rows), size):
            vectors, masks = self._encoders[stream].run(None, pad(rows[start : start + size]))
            encoded += [{VECTORS: row[mask]} for row, mask in zip(vectors, masks, strict=True)]
        return encoded

    def save(self, folder: Path) -> None:
        for pattern in ("*.onnx", "*.tokenizer.json", "*.framing.json"):
            for file in self._folder.glob(pattern):
                shutil.copyfile(file, folder / file.name)


def choose_providers(device: str | None) -> list[Any]:
    import onnxruntime

    kind, _, index = (device or "").partition(":")
    has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    if has_cuda and kind in ("", "cuda"):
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
