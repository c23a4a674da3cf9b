"""The words in a picture: a meme's caption, a screenshot's post, a sign."""

from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from deadpan.encoders.base import Arrays, digest
from deadpan.enrich.base import Enricher, on_each_picture
from deadpan.enrich.layout import prose_of
from deadpan.errors import InputError, how_to_install, require
from deadpan.media.source import content_hash
from deadpan.sample import Sample

_VERSION = 1  # raise it when the same picture would give other words
_DECODED_SIDE = 900


class PictureText(Enricher):
    reads = "image"

    def identify(self, sample: Sample) -> str | None:
        if sample.image is None or not self._wanted(sample) or not self._installed:
            return None
        return content_hash(sample.image)

    def derive(self, samples: Sequence[Sample]) -> list[Arrays | InputError]:
        from deadpan.media.image import load_image

        ocr = self.host.runtime.ocr()

        def read(sample: Sample) -> Arrays:
            assert sample.image is not None
            picture = load_image(sample.image, _DECODED_SIDE)
            words = prose_of(ocr.lines(picture)) if ocr.has_words(picture) else ""
            # The zero keeps a picture without words from giving an empty array.
            return {"text": np.frombuffer(f"{words}\0".encode(), np.uint8)}

        return on_each_picture(read, samples)

    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        words = _words(arrays)
        return sample.enriched(self.name, words or None, picture_text=words)

    def doubts(self, sample: Sample) -> list[str]:
        if self._wanted(sample) and not self._installed:
            return [f"words in the picture were not read: {how_to_install('rapidocr')}"]
        return []

    def signature(self) -> str:
        return digest([self.name, _VERSION, version("rapidocr")])

    def _wanted(self, sample: Sample) -> bool:
        unread = sample.picture_text is None and self.name not in sample.masked
        return self.host.ocr and sample.has("image") and unread

    @cached_property
    def _installed(self) -> bool:
        return find_spec("rapidocr") is not None


class JoinedText(PictureText):
    """Puts them after the text, for a model that learns from the two as one."""

    in_training = True

    def identify(self, sample: Sample) -> str | None:
        if sample.image is None or not self.host.ocr or "text" in sample.masked:
            return None
        require("rapidocr")
        return content_hash(sample.image)

    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        text = " ".join(filter(None, [sample.text, _words(arrays)])) or None
        return sample.enriched(self.name, text, text=text)


def _words(arrays: Arrays) -> str:
    return arrays["text"][:-1].tobytes().decode()
