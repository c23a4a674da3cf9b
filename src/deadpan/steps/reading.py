"""What the steps share that read the words in a picture."""

from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version

import numpy as np

from deadpan.backends.ocr import open_ocr
from deadpan.backends.ocr_layout import prose_of
from deadpan.encoders.base import Arrays
from deadpan.errors import InputError
from deadpan.hashing import digest
from deadpan.sample import Sample
from deadpan.steps.base import Kit, Member
from deadpan.steps.derivation import Derivation, on_each_picture

_VERSION = 2  # raise it when the same picture would give other words
_DECODED_SIDE = 900


class Reading(Derivation):
    def reads(self, members: Mapping[str, Member]) -> Collection[str]:
        return ["image"]

    def derive(self, samples: Sequence[Sample], kit: Kit) -> list[Arrays | InputError]:
        from deadpan.io.media.image import load_image

        ocr = open_ocr(kit.backend().asked_device)

        def read(sample: Sample) -> Arrays:
            assert sample.image is not None
            picture = load_image(sample.image, _DECODED_SIDE)
            words = prose_of(ocr.lines(picture))
            # The zero keeps a picture without words from giving an empty array.
            return {"text": np.frombuffer(f"{words}\0".encode(), np.uint8)}

        return on_each_picture(read, samples)

    def signature(self, kit: Kit) -> str:
        return digest(["words in a picture", _VERSION, version("rapidocr")])


def words_in(arrays: Arrays) -> str:
    return arrays["text"][:-1].tobytes().decode()
