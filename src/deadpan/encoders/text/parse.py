"""The dependency parse of a text's words, by spaCy."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders.base import VECTORS, Arrays, Preparer
from deadpan.encoders.text.tokens import text_of
from deadpan.errors import DeadpanError, require
from deadpan.sample import Sample

PARSER = "en_core_web_sm"


@cache
def _pipeline(name: str) -> Any:
    require("spacy")
    import spacy

    try:
        return spacy.load(name, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner"])
    except OSError:
        raise DeadpanError(
            f"the parser {name} is not installed; run: python -m spacy download {name}"
            " (without GitHub, see docs/how-to/install.md)"
        ) from None


def heads_of(words: Sequence[str], parser: str = PARSER) -> np.ndarray:
    """The place of each word's head; a root is its own."""
    pipeline = _pipeline(parser)
    from spacy.tokens import Doc

    # Given our words, it cannot split them otherwise than the text's encoder does.
    parsed = pipeline(Doc(pipeline.vocab, list(words)))
    return np.array([token.head.i for token in parsed], dtype=np.float32)


class ParsePreparer(Preparer):
    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        super().__init__(stream, config.model_copy(update={"name": config.name or PARSER}))

    @property
    def width(self) -> int:
        return 1

    def identify(self, sample: Sample) -> str | None:
        return text_of(sample, self.stream, self.config) or None

    def prepare(self, sample: Sample) -> Arrays:
        words = (self.identify(sample) or "").split()[: self.config.max_tokens]
        return {VECTORS: heads_of(words, self.config.name or PARSER)[:, None]}
