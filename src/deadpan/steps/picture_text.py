"""Judges the words in a picture too: a meme's caption, a screenshot's post, a sign."""

from collections.abc import Sequence
from importlib.util import find_spec

from pydantic import Field

from deadpan.encoders.base import Arrays
from deadpan.errors import how_to_install
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Part
from deadpan.steps.reading import Reading, words_in

_FEWEST_WORDS_APART = 4  # beside a caption, fewer are a sign or a logo, and only its context


class PictureText(Reading):
    share: float = Field(gt=0, lt=1)  # of the verdict's odds, beside a caption

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        unread = [case for case in cases if self._is_unread(case.sample) and kit.ocr]
        if unread and find_spec("rapidocr") is None:
            for case in unread:
                case.warnings += [
                    f"words in the picture were not read: {how_to_install('rapidocr')}"
                ]
        else:
            super().__call__(unread, kit)
        for case in cases:
            if words := (case.sample.picture_text or "").strip():
                self._add_parts(case, words)

    def _is_unread(self, sample: Sample) -> bool:
        wanted = sample.picture_text is None and self.step not in sample.masked
        return wanted and sample.image is not None

    def identify(self, sample: Sample, kit: Kit) -> str:
        return content_hash(sample.image)

    def apply(self, case: Case, arrays: Arrays) -> None:
        case.sample = case.sample.replace(picture_text=words_in(arrays))

    def _add_parts(self, case: Case, words: str) -> None:
        """A caption answers its picture's words as a reply does, and those are judged too.

        Their own verdict has no tags, which would only say that the picture is a screenshot.
        """
        sample = case.sample
        case.found["picture_text"] = sample.picture_text
        case.used.add("image")
        case.origins |= {name: "image" for name in ("text", "context") if not sample.has(name)}
        # A meme's capitals are its typeface, and no raised voice.
        words = words.capitalize() if words.isupper() else words
        caption = sample.replace(context=(*sample.context, words))
        if not sample.has("text"):
            case.parts = [Part(Sample(words, context=sample.context))]
        elif len(words.split()) < _FEWEST_WORDS_APART:
            case.parts = [Part(caption)]
        else:
            case.parts = [Part(caption, 1 - self.share), Part(Sample(words), self.share)]
