"""Text, tags or hashtags as token ids for any Hugging Face text encoder."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from tokenizers import Encoding, Tokenizer

from deadpan.config import EncoderConfig
from deadpan.config.streams import modality_of
from deadpan.data.normalise import NORMALISERS
from deadpan.encoders import pretrained
from deadpan.encoders.base import TRUNCATED, Arrays, Preparer, check_pooling
from deadpan.errors import InputError
from deadpan.sample import Sample
from deadpan.store.folder import BORROWED

if TYPE_CHECKING:
    from deadpan.encoders.network import Encoder

_HASHTAG = re.compile(r"# ?(\w+)")
_LONGEST_WORD = 20
_REMEMBERED, _LONGEST_REMEMBERED = 2048, 1000  # the texts of the chunks in hand; characters

T = TypeVar("T")


def _remembering(work: Callable[[str], T]) -> Callable[[str], T]:
    """Several steps ask about the same text, and so do the stages of a cascade."""
    known = lru_cache(_REMEMBERED)(work)
    return lambda text: known(text) if len(text) <= _LONGEST_REMEMBERED else work(text)


_NORMALISERS = {name: _remembering(normalise) for name, normalise in NORMALISERS.items()}


def text_of(sample: Sample, stream: str, config: EncoderConfig) -> str | None:
    """The normalised text that `stream` reads, or None where it is absent."""
    normalise = _NORMALISERS[config.normaliser]
    if modality_of(stream) == "tags":
        return (normalise(" ".join(sample.tags)) or None) if sample.tags else None
    if sample.text is None or not sample.has("text"):
        return None
    if stream == "hashtags":
        return " ".join(_HASHTAG.findall(normalise(sample.text))) or None
    return normalise(sample.text)


class TextPreparer(Preparer):
    portable = True

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        poolings = ("none", "words", "word_means", "mean", "cls", "cls_mean", "cls_last4", "pooler")
        check_pooling(stream, config, *poolings)
        super().__init__(stream, config if folder else pretrained.pin(config))
        self._folder = folder

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if self._folder is None:
            return load_tokenizer(self.config)
        if not (self._folder / f"{self.stream}{BORROWED}").is_file() or self._own_file.is_file():
            return Tokenizer.from_file(str(self._own_file))
        # An export that borrows its weights may borrow a large vocabulary too.
        lent = pretrained.folder_of(self.config, ["tokenizer.json"]) / "tokenizer.json"
        tokenizer = Tokenizer.from_file(str(lent))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.config.max_tokens)
        return tokenizer

    @cached_property
    def _encode(self) -> Callable[[str], Encoding]:
        return _remembering(self.tokenizer.encode)

    @property
    def _own_file(self) -> Path:
        assert self._folder is not None
        return self._folder / f"{self.stream}.tokenizer.json"

    def identify(self, sample: Sample) -> str | None:
        text = self._text(sample)
        earlier = text is not None and self._earlier(sample)
        return f"{text}\n{earlier}" if earlier else text

    def reads(self, sample: Sample) -> set[str]:
        return super().reads(sample) | ({"context"} if self._earlier(sample) else set())

    def fits(self, text: str) -> bool:
        return not self._encode(self._text(Sample(text)) or "").overflowing

    def _earlier(self, sample: Sample) -> str:
        if not self.config.context_tokens or not sample.context:
            return ""
        turns = (_NORMALISERS[self.config.normaliser](turn.text) for turn in sample.context[-4:])
        return " ".join(filter(None, turns))[-_LONGEST_WORD * self.config.context_tokens :]

    def _text(self, sample: Sample) -> str | None:
        text = text_of(sample, self.stream, self.config)
        if text and self.stream == "hashtags":
            return " ".join(word for tag in text.split() for word in self._split_hashtag(tag))
        return text

    def prepare(self, sample: Sample) -> Arrays:
        text = self._text(sample) or ""
        encoding = self._encode(text)
        ids = np.array(encoding.ids or [0], dtype=np.int64)
        arrays = {"ids": ids, "attended": np.ones_like(ids)}
        if self.config.context_tokens:
            joined = np.concatenate([ids, self._context_ids(sample, ids[-1])])
            own = (np.arange(len(joined)) < len(ids)).astype(np.int64)
            arrays = {"ids": joined, "attended": np.ones_like(joined), "own": own}
        if self.config.pooling == "words":
            words = encoding.word_ids
            starts = [
                position
                for position, word in enumerate(words)
                if word is not None and (position == 0 or word != words[position - 1])
            ]
            # Counted from 1, so that padding is told apart.
            arrays["word_starts"] = np.array(starts or [0], dtype=np.int64) + 1
        if self.config.pooling == "word_means":
            arrays["words"] = _spaced_words(text, encoding, len(arrays["ids"]))
        if encoding.overflowing:
            arrays[TRUNCATED] = np.ones(1, dtype=bool)
        return arrays

    def _context_ids(self, sample: Sample, separator: int) -> np.ndarray:
        """The end of what was said before, which is what the text answers."""
        if not (earlier := self._earlier(sample)):
            return np.zeros(0, dtype=np.int64)
        encoding = self.tokenizer.encode(earlier, add_special_tokens=False)
        ids = [token for part in (encoding, *encoding.overflowing) for token in part.ids]
        return np.array([*ids[-self.config.context_tokens :], separator], dtype=np.int64)

    def build_encoder(self) -> Encoder:
        from deadpan.encoders.text.transformer import TextEncoder

        return TextEncoder(self.config)

    def export_files(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / f"{self.stream}.tokenizer.json"), pretty=False)

    def _split_hashtag(self, tag: str) -> list[str]:
        """The fewest vocabulary words that spell `tag`, or `tag` itself if none do."""
        best: dict[int, list[str]] = {0: []}
        for end in range(1, min(len(tag), 3 * _LONGEST_WORD) + 1):
            spellings = [
                [*best[start], tag[start:end]]
                for start in range(max(0, end - _LONGEST_WORD), end)
                if start in best and self.tokenizer.token_to_id(tag[start:end]) is not None
            ]
            if spellings:
                best[end] = min(spellings, key=len)
        return best.get(len(tag), [tag])


def _spaced_words(text: str, encoding: Encoding, length: int) -> np.ndarray:
    """For each token, its word among those between spaces, counted from 1; 0 for no word."""
    starts = [match.start() for match in re.finditer(r"\S+", text)]
    words = np.searchsorted(starts, [end for _, end in encoding.offsets]).astype(np.int64)
    return np.pad(words * (1 - np.array(encoding.special_tokens_mask)), (0, length - len(words)))


def load_tokenizer(config: EncoderConfig) -> Tokenizer:
    folder = pretrained.folder_of(config, pretrained.TOKENIZER_FILES)
    wrapper = pretrained.load("AutoTokenizer", folder)
    if not hasattr(wrapper, "backend_tokenizer"):
        raise InputError(f"{config.name} has no fast tokenizer; choose another text encoder")
    tokenizer: Tokenizer = wrapper.backend_tokenizer
    tokenizer.no_padding()
    settings = pretrained.load("AutoConfig", folder).get_text_config()
    window = getattr(settings, "max_position_embeddings", None) or config.max_tokens
    tokenizer.enable_truncation(min(config.max_tokens, wrapper.model_max_length, window))
    return tokenizer
