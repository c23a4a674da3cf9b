"""Puts the words in a picture after the text, for a model that learns from the two as one."""

from deadpan.encoders.base import Arrays
from deadpan.errors import require
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit
from deadpan.steps.reading import Reading, words_in


class JoinedText(Reading):
    in_training = True

    def identify(self, sample: Sample, kit: Kit) -> str | None:
        if sample.image is None or not kit.ocr or "text" in sample.masked:
            return None
        require("rapidocr")
        return content_hash(sample.image)

    def apply(self, case: Case, arrays: Arrays) -> None:
        text = " ".join(filter(None, [case.sample.text, words_in(arrays)])) or None
        case.sample = case.sample.enriched(self.step, text, text=text)
