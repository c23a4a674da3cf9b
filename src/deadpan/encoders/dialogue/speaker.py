"""Who speaks, as a one-hot vector over the speakers of the training data."""

from collections.abc import Sequence

import numpy as np

from deadpan.encoders.base import VECTORS, Arrays, Preparer
from deadpan.sample import Sample


class SpeakerPreparer(Preparer):
    """Names match whatever their case and spacing. A new speaker is all zeros."""

    worth_caching = False
    portable = True

    def fit(self, samples: Sequence[Sample]) -> None:
        self.state = {"speakers": sorted(filter(None, set(map(self.identify, samples))))}

    @property
    def width(self) -> int:
        return len(self.state["speakers"])

    def identify(self, sample: Sample) -> str | None:
        return speaker_key(sample.speaker)

    def prepare(self, sample: Sample) -> Arrays:
        name = self.identify(sample)
        return {VECTORS: np.array([[known == name for known in self.state["speakers"]]], "float32")}


def speaker_key(name: str | None) -> str | None:
    return " ".join((name or "").casefold().split()) or None
