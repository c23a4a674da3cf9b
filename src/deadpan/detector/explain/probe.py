"""Scores one sample again and again, with one modality changed and the others held."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from deadpan.config import modality_of
from deadpan.encoders.base import Arrays, Item
from deadpan.errors import InputError
from deadpan.sample import Sample

if TYPE_CHECKING:
    from deadpan.detector.detector import Detector


class Probe:
    """Transcribing, tagging, decoding and frozen encoders run once, not for every variant.

    Scores are calibrated log-odds, which unlike probabilities still move when a verdict is sure.
    """

    def __init__(self, detector: Detector, sample: Sample) -> None:
        (job,) = detector.pipeline.run([sample])
        if isinstance(job.item, InputError):
            raise job.item
        self._engine, self._calibration = detector.engine, detector.calibration
        self._item, self._tagged = job.item, bool(job.tags)
        self._encoded: Item = {}
        self.preparers = detector.engine.preparers
        self.sample = job.sample.replace(tags=job.tags or job.sample.tags)
        self.prior = math.log(self._calibration.base_rate / (1 - self._calibration.base_rate))
        self.log_odds = float(self._calibrated(np.array([job.margin]))[0])
        probability = float(self._calibration.probabilities(np.array(job.margin)))
        self.prediction = detector.pipeline.describe(job, probability, detector.threshold)

    def reads(self, modality: str) -> bool:
        """Whether the model itself is given `modality`. A tagged picture reaches it as tags."""
        return any(modality_of(stream) == modality for stream in self._item)

    def with_only(self, coalitions: Iterable[Collection[str]]) -> np.ndarray:
        """The score from each set of the prediction's modalities, with the others absent."""
        return self._score(
            [
                {s: self._held(s) for s in self._item if self._credited(s) in coalition}
                for coalition in coalitions
            ]
        )

    def with_each(self, modality: str, variants: Iterable[Sample]) -> np.ndarray:
        """The score when `modality` is read from each of `variants`. Equal ones run once."""
        varied = {s: p for s, p in self.preparers.items() if modality_of(s) == modality}
        held = {stream: self._held(stream) for stream in self._item if stream not in varied}
        items: list[Item] = []
        places: dict[tuple[str | None, ...], int] = {}
        order = []
        for variant in variants:
            identities = {stream: reader.identify(variant) for stream, reader in varied.items()}
            if (key := tuple(identities.values())) not in places:
                places[key] = len(items)
                present = [stream for stream in varied if identities[stream] is not None]
                items.append(held | {stream: varied[stream].prepare(variant) for stream in present})
            order.append(places[key])
        return self._score(items)[order]

    def _credited(self, stream: str) -> str:
        return "image" if stream == "tags" and self._tagged else modality_of(stream)

    def _held(self, stream: str) -> Arrays:
        if stream not in self._encoded and (frozen := self._engine.frozen.get(stream)):
            self._encoded[stream] = frozen.encode([self._item[stream]])[0]
        return self._encoded.get(stream, self._item[stream])

    def _score(self, items: Sequence[Item]) -> np.ndarray:
        """With nothing at all to judge, the best guess is the base rate."""
        scores = np.full(len(items), self.prior)
        if filled := [index for index, item in enumerate(items) if item]:
            scores[filled] = self._calibrated(self._engine.margins([items[i] for i in filled]))
        return scores

    def _calibrated(self, margins: np.ndarray) -> np.ndarray:
        if not np.isfinite(margins).all():
            raise InputError("the model gave no number for this input; check its media")
        return self._calibration.slope * margins.astype(np.float64) + self._calibration.offset
