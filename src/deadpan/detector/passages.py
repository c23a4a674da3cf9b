"""Reads a long text as passages, and pools their log-odds."""

import re
from collections.abc import Callable

import numpy as np

from deadpan.config import PassageConfig

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?…])\s+|(?<=[.!?…][\"'”’)])\s+|\n\s*\n")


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


def pool_margins(margins: np.ndarray, sharpness: float) -> float:
    """The log of the mean of the odds, each raised to `sharpness`.

    One sarcastic passage lifts it, as it would the maximum; more plain ones do not.
    """
    return float(np.logaddexp.reduce(sharpness * margins) - np.log(len(margins))) / sharpness
