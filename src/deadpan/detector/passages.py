"""Reads a long text, and the words in a picture, as passages, and pools their log-odds."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from deadpan.config import Config, PassageConfig
from deadpan.sample import Sample

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?…])\s+|(?<=[.!?…][\"'”’)])\s+|\n\s*\n")

_FEWEST_WORDS_APART = 4  # beside a caption, fewer are a sign or a logo, and only its context


class Part(NamedTuple):
    """What the model is given in one go. The shares of a sample's parts add up to 1."""

    sample: Sample
    share: float = 1
    passage: str | None = None  # its words, where they are cut from a longer text

    @property
    def beside_guessed_tags(self) -> bool:
        return self.sample.has("text") and self.sample.has("tags") and "tags" in self.sample.derived


def parts_of(sample: Sample, config: Config, fits: Callable[[str], bool]) -> list[Part]:
    parts = []
    for whole, share, in_picture in _texts(sample, config.picture_text):
        text = whole.text or ""
        passages = split_text(text, config.passages, fits) if config.passages and text else [text]
        for passage in passages:
            # A meme's capitals are its typeface, and no raised voice.
            read = _calmed(passage) if in_picture else passage
            cut = len(passages) > 1
            part = whole.replace(text=read) if cut or in_picture else whole
            parts.append(Part(part, share / len(passages), passage if cut else None))
    return parts


def _texts(sample: Sample, share: float | None) -> list[tuple[Sample, float, bool]]:
    """A caption answers its picture's words as a reply does, and those are judged too.

    Their own verdict has no tags, which would only say that the picture is a screenshot.
    """
    if not share or not (words := (sample.picture_text or "").strip()):
        return [(sample, 1, False)]
    if not sample.has("text"):
        return [(Sample(words, context=sample.context), 1, True)]
    caption = sample.replace(context=(*sample.context, _calmed(words)))
    if len(words.split()) < _FEWEST_WORDS_APART:
        return [(caption, 1, False)]
    return [(caption, 1 - share, False), (Sample(words), share, True)]


def _calmed(words: str) -> str:
    return words.capitalize() if words.isupper() else words


def split_text(text: str, config: PassageConfig, fits: Callable[[str], bool]) -> list[str]:
    """Runs of whole sentences where possible. Each is a part of `text`, and `fits` the encoder."""
    passages = [text] if len(text.split()) <= config.whole_words else _pack(text, config.words)
    return [part for passage in passages for part in _halved(passage, fits)]


def _pack(text: str, most_words: int) -> list[str]:
    passages, start, end, words = [], 0, 0, 0
    for stop in [*(match.end() for match in _BETWEEN_SENTENCES.finditer(text)), len(text)]:
        more = len(text[end:stop].split())
        if words and words + more > most_words:
            passages.append(text[start:end])
            start, words = end, 0
        end, words = stop, words + more

    def short(passage: str) -> bool:
        return len(passage.split()) <= 1.5 * most_words

    whole = filter(None, map(str.strip, [*passages, text[start:]]))
    return [part for passage in whole for part in _halved(passage, short)]


def _halved(text: str, fits: Callable[[str], bool]) -> list[str]:
    if len(text) < 2 or fits(text):
        return [text]
    space = text.rfind(" ", len(text) // 4, len(text) // 2 + 1)
    cut = space if space > 0 else len(text) // 2
    halves = filter(None, (text[:cut].strip(), text[cut:].strip()))
    return [part for half in halves for part in _halved(half, fits)]


def pool_margins(margins: np.ndarray, sharpness: float, shares: np.ndarray | None = None) -> float:
    """The log of the mean of the odds, each raised to `sharpness`.

    One sarcastic passage lifts it, as it would the maximum; more plain ones do not.
    """
    weights = np.log(1 / len(margins) if shares is None else shares)
    return float(np.logaddexp.reduce(sharpness * margins + weights)) / sharpness


def pool_parts(margins: np.ndarray, parts: Sequence[Part], config: PassageConfig | None) -> float:
    """The log-odds of a sample, from those of its parts."""
    config = config or PassageConfig()
    margin = pool_margins(margins, config.sharpness, np.array([part.share for part in parts]))
    return margin + breadth(parts) * (config.gain * margin + config.shift)


def breadth(parts: Sequence[Part]) -> float:
    """0 for texts that are read whole, and 1 - 1/n for a text in n passages."""
    cut = [part.share for part in parts if part.passage]
    return sum(cut) * (1 - 1 / len(cut)) if cut else 0.0
