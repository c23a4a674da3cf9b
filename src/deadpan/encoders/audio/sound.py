"""What the encoders of sound share: finding a sample's sound, and decoding it."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from deadpan.encoders.base import VECTORS, Arrays, Preparer
from deadpan.io.media.audio import load_audio, sound_of
from deadpan.io.media.clip_info import clip_hash
from deadpan.sample import Sample


class SoundPreparer(Preparer):
    """A fixed extractor of features from a sample's audio, or else its video's sound track."""

    rate: ClassVar[int]

    @abstractmethod
    def encode(self, sound: np.ndarray) -> np.ndarray:
        """[length, width] features of mono sound at `rate`."""

    def identify(self, sample: Sample) -> str | None:
        source = sound_of(sample)
        return None if source is None else clip_hash(source)

    def prepare(self, sample: Sample) -> Arrays:
        source = sound_of(sample)
        assert source is not None
        return {VECTORS: self.encode(load_audio(source, self.rate)).astype(np.float32)}
