"""Runs an exported detector in onnxruntime, with no torch and no network."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from deadpan.config import Config
from deadpan.encoders.base import VECTORS, Arrays, Item, pad, pad_vectors
from deadpan.encoders.inputs import BATCH_SIZE, Frozen, batches_by_length, item_length
from deadpan.runtime.engine import ONNX_FILES, State, restore_preparers
from deadpan.runtime.onnx_runtime import OnnxRuntime
from deadpan.runtime.providers import core_count

MODEL_GRAPH = "model"
# Only these are quantised; the rest are small, and stay exact.
HEAVY_KINDS = ("text", "image")
# A batch of this many tokens keeps its activations in a core's own cache.
_TOKENS_A_BATCH = 384
_TOKENS_A_CALL = 8  # about what one more call costs, whatever it holds
_TOKENS_TO_SHARE = 128  # fewer are not worth a second core's call


def cpu_batches(lengths: Sequence[int], size: int, cores: int) -> list[list[int]]:
    """Indices, the longest first. An item is padded only where that costs less than a call."""
    tokens = min(_TOKENS_A_BATCH, max(_TOKENS_TO_SHARE, sum(lengths) // cores))
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        last = batches[-1] if batches else [index]
        longest = lengths[last[0]]
        has_room = len(last) < size and len(last) * longest < tokens
        if batches and has_room and longest - lengths[index] < _TOKENS_A_CALL:
            last.append(index)
        else:
            batches.append([index])
    return batches


class OnnxEngine:
    def __init__(
        self,
        folder: Path,
        config: Config,
        state: State,
        device: str | None = None,
        batch_size: int | None = None,
        scales_by_batch: bool = False,
    ) -> None:
        """With `scales_by_batch`, as in int8 of format 1, a heavy encoder takes one sample at a
        time, or a verdict would depend on its neighbours."""
        self.runtime = OnnxRuntime(folder, device, scales_by_batch)
        self.preparers = restore_preparers(config, state, self.runtime, self.runtime.folder)
        self.frozen: dict[str, Frozen] = {}
        self._batch_size = batch_size or (BATCH_SIZE if self.runtime.on_cpu else 4 * BATCH_SIZE)
        self._model = self.runtime.session(MODEL_GRAPH)
        self._inputs = [given.name for given in self._model.get_inputs()]
        self._encoders = {
            stream: self.runtime.session(stream)
            for stream, preparer in self.preparers.items()
            if preparer.has_encoder
        }

    @cached_property
    def fingerprint(self) -> str:
        hasher = hashlib.sha256()
        for file in sorted(self.runtime.folder.glob("*.onnx")) + sorted(
            self.runtime.folder.glob("*.borrowed.json")
        ):
            with file.open("rb") as graph:
                hasher.update(hashlib.file_digest(graph, "sha256").digest())
        return hasher.hexdigest()[:32]

    def margins(self, items: Sequence[Item]) -> np.ndarray:
        return np.array([row[0] for row in self._run(items, None)])

    def margins_and_means(self, items: Sequence[Item], stream: str) -> np.ndarray:
        return np.array(self._run(items, stream))

    def _run(self, items: Sequence[Item], stream: str | None) -> list[np.ndarray]:
        return self.runtime.share(partial(self._judge, stream), items, self._batches(items))

    def _batches(self, items: Sequence[Item]) -> list[list[int]]:
        lengths = [item_length(item) for item in items]
        if not self.runtime.on_cpu:
            return list(batches_by_length(lengths, self._batch_size))
        return cpu_batches(lengths, self._batch_size, core_count())

    def _judge(self, averaged: str | None, items: list[Item]) -> list[np.ndarray]:
        feed: Arrays = {}
        for stream in self.preparers:
            encoded = iter(self._encode(stream, [item[stream] for item in items if stream in item]))
            absent = {VECTORS: np.zeros((1, self._width(stream)), np.float32)}
            vectors, mask = pad_vectors([next(encoded) if stream in i else absent for i in items])
            mask[[stream not in item for item in items]] = False
            feed |= {f"{stream}_vectors": vectors, f"{stream}_mask": mask}
        results = self._model.run(None, {name: feed[name] for name in self._inputs})[0][:, None]
        if averaged:
            counts = np.maximum(feed[f"{averaged}_mask"].sum(axis=1, keepdims=True), 1)
            results = np.hstack([results, feed[f"{averaged}_vectors"].sum(axis=1) / counts])
        return list(results.astype(np.float64))

    def _width(self, stream: str) -> int:
        if stream in self._encoders:
            return int(self._encoders[stream].get_outputs()[0].shape[-1])
        return self.preparers[stream].width

    def _encode(self, stream: str, rows: list[Arrays]) -> list[Arrays]:
        if stream not in self._encoders or not rows:
            return rows
        alone = self.runtime.scales_by_batch and self.preparers[stream].config.kind in HEAVY_KINDS
        encoded = []
        for batch in [[row] for row in rows] if alone else [rows]:
            vectors, masks = self._encoders[stream].run(None, pad(batch))
            encoded += [{VECTORS: row[mask]} for row, mask in zip(vectors, masks, strict=True)]
        return encoded

    def save(self, folder: Path) -> None:
        for pattern in ONNX_FILES:
            for file in self.runtime.folder.glob(pattern):
                shutil.copyfile(file, folder / file.name)
