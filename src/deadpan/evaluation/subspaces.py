"""Where a DMMD detector puts samples in its two subspaces."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from deadpan.detector import Detector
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
    if find_spec("torch") is None:
        return None
    from deadpan.models.dmmd.model import DMMD
    from deadpan.models.registry import find_architecture

    if not issubclass(find_architecture(detector.config.architecture), DMMD):
        return None  # before its torch original is opened, which may need a download
    chosen, names = (
        random.Random(0).sample(list(samples), min(_SHOWN, len(samples))),
        [*SUBSPACES, "present"],
    )
    cases = zip(chosen, detector.in_torch().cases(chosen, cache=True, also=names), strict=True)
    if not (
        shown := [(s.label, case.outputs) for s, case in cases if case.outputs.keys() >= {*names}]
    ):
        return None
    labels = [label for label, _ in shown]
    joined = {name: np.array([outputs[name][0] for _, outputs in shown]) for name in names}
    return Subspaces(
        list(detector.config.streams), np.array(labels), joined.pop("present") > 0, joined
    )
