"""Where a DMMD detector puts samples in its two subspaces."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from deadpan.detector.detector import Detector
from deadpan.encoders.inputs import BATCH_SIZE
from deadpan.sample import Sample

SUBSPACES = {"homo": "Homogeneous", "hete": "Heterogeneous"}
_SHOWN = 360  # as in the paper


@dataclass(frozen=True)
class Subspaces:
    streams: list[str]
    labels: np.ndarray  # [samples]
    present: np.ndarray  # [samples, streams]
    vectors: dict[str, np.ndarray]  # for each subspace: [samples, streams, width]

    def to_dict(self) -> dict[str, Any]:
        return {
            "streams": self.streams,
            "labels": self.labels.tolist(),
            "present": self.present.tolist(),
            "vectors": {
                name: v.astype(float).round(4).tolist() for name, v in self.vectors.items()
            },
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Subspaces:
        vectors = {name: np.array(values) for name, values in stored["vectors"].items()}
        return cls(
            stored["streams"], np.array(stored["labels"]), np.array(stored["present"]), vectors
        )


def read_subspaces(detector: Detector, samples: Sequence[Sample]) -> Subspaces | None:
    """For a fixed random choice of `samples`. None if the detector has no subspaces to show."""
    if find_spec("torch") is None or (detector := detector.in_torch()).manifest.runtime == "onnx":
        return None
    from deadpan.runtime.torch_engine import TorchEngine

    assert isinstance(detector.engine, TorchEngine)
    chosen = random.Random(0).sample(list(samples), min(_SHOWN, len(samples)))
    found: dict[str, list[np.ndarray]] = {name: [] for name in (*SUBSPACES, "present")}
    labels: list[int | None] = []
    for start in range(0, len(chosen), BATCH_SIZE):
        batch = chosen[start : start + BATCH_SIZE]
        jobs = zip(batch, detector.pipeline.run(batch, cache=True), strict=True)
        usable = [(s.label, job.items[0]) for s, job in jobs if not job.error]
        if not usable:
            continue
        parts = detector.engine.parts([item for _, item in usable])
        if not found.keys() <= parts.keys():
            return None
        labels += [label for label, _ in usable]
        for name, values in found.items():
            values.append(parts[name])
    if not labels:
        return None
    joined = {name: np.concatenate(values) for name, values in found.items()}
    return Subspaces(
        list(detector.config.streams), np.array(labels), joined.pop("present") > 0, joined
    )
