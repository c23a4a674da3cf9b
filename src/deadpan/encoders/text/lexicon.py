"""What each word means and how it feels, whatever its sentence."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.base import VECTORS, Arrays, Preparer
from deadpan.encoders.text.tokens import load_tokenizer, text_of
from deadpan.sample import Sample

_STRONGEST_VALENCE = 4  # of VADER's lexicon


class Lexicon:
    """A meaning is the mean of a text encoder's embeddings of the word's pieces. Those are centred,
    or every two words would be alike."""

    def __init__(self, config: EncoderConfig) -> None:
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        pieces = pretrained.load_model(config).get_input_embeddings().weight.numpy()
        self._pieces = (pieces - pieces.mean(axis=0)) / pieces.std()
        self._tokenizer = load_tokenizer(config)
        self._valences = SentimentIntensityAnalyzer().lexicon
        self.width = pieces.shape[1] + 1
        self._entry = lru_cache(maxsize=50_000)(self._look_up)

    def entries(self, words: Sequence[str]) -> np.ndarray:
        """For each word: its meaning, and then its polarity from −1 to 1."""
        return np.stack([self._entry(word) for word in words])

    def _look_up(self, word: str) -> np.ndarray:
        spelling = self._tokenizer.encode(word, add_special_tokens=False).ids or [0]
        polarity = self._valences.get(word.lower(), 0) / _STRONGEST_VALENCE
        return np.append(self._pieces[spelling].mean(axis=0), polarity).astype(np.float32)


@cache
def open_lexicon(name: str, revision: str | None) -> Lexicon:
    return Lexicon(EncoderConfig(kind="words", name=name, revision=revision))


class LexiconPreparer(Preparer):
    worth_caching = False

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        super().__init__(stream, pretrained.pin(config))
        self._lexicon = open_lexicon(self.config.name, self.config.revision)

    @property
    def width(self) -> int:
        return self._lexicon.width

    def identify(self, sample: Sample) -> str | None:
        return text_of(sample, self.stream, self.config) or None

    def prepare(self, sample: Sample) -> Arrays:
        words = (self.identify(sample) or "").split()[: self.config.max_tokens]
        return {VECTORS: self._lexicon.entries(words)}
