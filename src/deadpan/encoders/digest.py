"""A stand-in encoder for models that do not read their input, so that they load no weights."""

import numpy as np

from deadpan.config.streams import modality_of
from deadpan.encoders.base import VECTORS, Arrays, Preparer
from deadpan.hashing import digest
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample


class DigestPreparer(Preparer):
    """One number between 0 and 1 that depends on the content and says nothing about it."""

    worth_caching = False
    portable = True

    @property
    def width(self) -> int:
        return 1

    def identify(self, sample: Sample) -> str | None:
        modality = modality_of(self.stream)
        if modality == "audio" and not sample.has("audio") and "audio" not in sample.masked:
            modality = "video"
        if not sample.has(modality):
            return None
        value = getattr(sample, modality)
        return content_hash(value) if modality in ("image", "audio", "video") else ascii(value)

    def prepare(self, sample: Sample) -> Arrays:
        draw = int(digest(self.identify(sample))[:6], 16) / 16**6
        return {VECTORS: np.full((1, 1), draw, dtype=np.float32)}
