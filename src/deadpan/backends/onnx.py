"""Runs an exported detector in onnxruntime, with no torch."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from deadpan.backends.base import Backend, copy_network, fingerprint_of_files
from deadpan.backends.borrowed import Borrowing, borrowed_by
from deadpan.backends.providers import CUDA, choose_providers, core_count, open_session
from deadpan.encoders.base import VECTORS, Arrays, Blueprint, Item, pad, pad_vectors
from deadpan.encoders.batches import BATCH_SIZE, batches_by_length, item_length
from deadpan.errors import DeadpanError, warn
from deadpan.outputs import SARCASM, TEXT_VECTOR
from deadpan.store.manifest import Manifest

T = TypeVar("T")
R = TypeVar("R")

MODEL_GRAPH = "model"
# Only these are quantised; the rest are small, and stay exact.
HEAVY_KINDS = ("text", "image")
# A batch of this many tokens keeps its activations in a core's own cache.
_TOKENS_A_BATCH = 384
_TOKENS_A_CALL = 8  # about what one more call costs, whatever it holds
_TOKENS_TO_SHARE = 128  # fewer are not worth a second core's call
_PICTURES_AT_ONCE = 4
_QUEUED_A_CORE = 2


class OnnxBackend(Backend):
    """On a CPU, each core runs whole batches on its own, which beats splitting one product."""

    def __init__(
        self, folder: Path, manifest: Manifest, device: str | None, batch_size: int | None
    ) -> None:
        assert manifest.config is not None
        super().__init__(device, folder := folder.resolve())
        int8 = manifest.precision != "fp32"
        if int8 and device not in (None, "cpu"):
            warn(f"an int8 detector runs on the CPU, not {device}; export it in fp32 for a GPU")
        self.folder, self._providers = folder, choose_providers("cpu" if int8 else device)
        # With scales that are found for each batch, a verdict would depend on its neighbours.
        self._one_at_a_time = manifest.precision == "dynamic int8"
        self._sessions: dict[str, Any] = {}
        self._opening = threading.Lock()
        self._batch_size = batch_size or (BATCH_SIZE if self._on_cpu else 4 * BATCH_SIZE)
        self._names = (SARCASM, *manifest.config.heads)
        self.restore_preparers(manifest)
        self._model = self._session(MODEL_GRAPH)
        self._fed = [given.name for given in self._model.get_inputs()]
        self._encoders = {s: self._session(s) for s, p in self.preparers.items() if p.has_encoder}

    @classmethod
    def load(cls, *arguments: Any) -> Self:
        return cls(*arguments)

    def outputs(self, items: Sequence[Item], also: Collection[str] = ()) -> dict[str, np.ndarray]:
        lengths = [item_length(item) for item in items]
        if self._on_cpu:
            batches = cpu_batches(lengths, self._batch_size, core_count())
        else:
            batches = list(batches_by_length(lengths, self._batch_size))
        done = self._share(partial(self._judge, TEXT_VECTOR in also), items, batches)
        order = np.argsort(np.concatenate(batches))
        return {name: np.concatenate([d[name] for d in done])[order] for name in done[0]}

    def _judge(self, with_vector: bool, items: list[Item]) -> dict[str, np.ndarray]:
        feed: Arrays = {}
        for stream in self.preparers:
            feed[f"{stream}_vectors"], feed[f"{stream}_mask"] = self._features(stream, items)
        results = self._model.run(None, {name: feed[name] for name in self._fed})
        named = dict(zip(self._names, results, strict=True))
        if with_vector and "text" in self.preparers:
            mask = feed["text_mask"][..., None]
            named[TEXT_VECTOR] = (feed["text_vectors"] * mask).sum(1) / np.maximum(mask.sum(1), 1)
        return {name: v.reshape(len(items), -1).astype(np.float64) for name, v in named.items()}

    def _features(self, stream: str, items: list[Item]) -> tuple[np.ndarray, np.ndarray]:
        """A stream's padded vectors, and the mask of their real positions."""
        rows, encoder = (
            [item[stream] for item in items if stream in item],
            self._encoders.get(stream),
        )
        if encoder and rows:
            alone = self._one_at_a_time and self.preparers[stream].config.kind in HEAVY_KINDS
            encoded = [
                encoder.run(None, pad(b)) for b in ([[r] for r in rows] if alone else [rows])
            ]
            rows = [{VECTORS: v[m]} for part in encoded for v, m in zip(*part, strict=True)]
        width = encoder.get_outputs()[0].shape[-1] if encoder else self.preparers[stream].width
        found, absent = iter(rows), {VECTORS: np.zeros((1, width), np.float32)}
        vectors, mask = pad_vectors([next(found) if stream in item else absent for item in items])
        mask[[stream not in item for item in items]] = False
        return vectors, mask

    def run(self, blueprint: Blueprint, rows: Sequence[Arrays]) -> list[np.ndarray]:
        """The rows are of one shape. A few at once are a large enough product."""
        session, indices = self._session(blueprint.name), list(range(len(rows)))
        size = min(_PICTURES_AT_ONCE, -(-len(rows) // core_count()) or 1)
        size = 1 if self._one_at_a_time else size
        batches = [indices[start : start + size] for start in indices[::size]]
        done = self._share(lambda batch: session.run(None, pad(batch))[0], rows, batches)
        return [row for batch in done for row in batch]

    def _share(
        self, work: Callable[[list[T]], R], rows: Sequence[T], batches: list[list[int]]
    ) -> list[R]:
        """`work` on each batch of indices, on all cores."""
        parts = ([rows[index] for index in batch] for batch in batches)
        return by_turns(work, parts, core_count() if self._on_cpu else 1)

    @property
    def _on_cpu(self) -> bool:
        return len(self._providers) == 1

    def _session(self, name: str) -> Any:
        with self._opening:
            if name not in self._sessions:
                self._sessions[name] = self._open(self.folder / f"{name}.onnx")
            return self._sessions[name]

    def _open(self, file: Path) -> Any:
        session = open_session(file, self._providers)
        if not self._on_cpu and CUDA not in session.get_providers():
            cause = (
                "onnxruntime could not start CUDA; docs/how-to/install.md has an install that can"
            )
            if self.asked_device:
                raise DeadpanError(cause)
            warn(f"running on the CPU: {cause}")
            self._providers = choose_providers("cpu")
        return Borrowing(session, weights) if (weights := borrowed_by(file)) else session

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of_files(self.folder)

    def save(self, folder: Path) -> None:
        copy_network(self.folder, folder)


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


def by_turns(work: Callable[[T], R], parts: Iterable[T], cores: int) -> list[R]:
    """Only a few parts are queued at a time, so that another thread's call need not wait long."""
    workers, calls = _workers(os.getpid(), cores), []
    for part in parts:
        calls.append(workers.submit(work, part))
        if len(calls) > _QUEUED_A_CORE * cores:
            calls[-1 - _QUEUED_A_CORE * cores].result()
    return [call.result() for call in calls]


@cache
def _workers(process: int, count: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork inherits a pool but not its threads."""
    return ThreadPoolExecutor(count, "deadpan-onnx")
