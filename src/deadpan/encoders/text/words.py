"""Words as rows of a table that is saved with the detector."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders.base import TRUNCATED, Arrays, Preparer, check_pooling
from deadpan.encoders.text.tokens import text_of
from deadpan.sample import Sample

if TYPE_CHECKING:
    from deadpan.encoders.network import Encoder

UNKNOWN = 1  # row 0 is padding
FIRST_WORD = 2


class WordsPreparer(Preparer):
    """The vocabulary is the training data's. An unknown tag is dropped, an unknown word marked."""

    portable = True
    worth_caching = False

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        check_pooling(stream, config, "none", "mean")
        super().__init__(stream, config)

    def fit(self, samples: Sequence[Sample]) -> None:
        texts = (text_of(sample, self.stream, self.config) or "" for sample in samples)
        counts = Counter(word for text in texts for word in text.split())
        # Words seen once stand in for unknown ones, so that their row is trained.
        least = 1 if self.stream == "tags" else 2
        self.state = {"words": sorted(word for word, count in counts.items() if count >= least)}

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.state["words"], FIRST_WORD)}

    def identify(self, sample: Sample) -> str | None:
        text = text_of(sample, self.stream, self.config)
        if text is not None and self.stream == "tags":
            return " ".join(word for word in text.split() if word in self._rows) or None
        return text

    def prepare(self, sample: Sample) -> Arrays:
        rows = [self._rows.get(word, UNKNOWN) for word in (self.identify(sample) or "").split()]
        arrays = {"rows": np.array(rows[: self.config.max_tokens] or [UNKNOWN], dtype=np.int64)}
        if len(rows) > self.config.max_tokens:
            arrays[TRUNCATED] = np.ones(1, dtype=bool)
        return arrays

    def build_encoder(self) -> Encoder:
        from deadpan.encoders.text.word_table import WordTable, source_width

        if self.config.width is None:
            self.config = self.config.model_copy(update={"width": source_width(self.config)})
        return WordTable(self.state["words"], self.config, FIRST_WORD)
