"""The words of a text that say what it is about, and what each of them means."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import Stemmer

from deadpan.files import check_version
from deadpan.store.folder import BUNDLED_FOLDER

FORMAT_VERSION = 1
MEANINGS = BUNDLED_FOLDER / "words.safetensors"

_READ = 2000  # characters
_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|<\w+>|@\w+|&\w+;|\w+n['’]t\b|['’]\w+")
_WORD = re.compile(r"[^\W\d_]{2,}")
# Grammar, time, praise and blame: every theme has these.
_EMPTY = frozenset(Path(__file__).with_name("empty_words.txt").read_text("utf-8").split())


def terms_of(text: str) -> dict[str, str]:
    """For each stem, the word as it was written."""
    words = _WORD.findall(_NOT_PROSE.sub(" ", text[:_READ].lower()))
    return {stem: word for word in words if (stem := _stem(word))}


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str | None:
    stem: str = _stemmer().stemWord(word)
    return None if word in _EMPTY or stem in _EMPTY else stem


@cache
def _stemmer() -> Any:
    return Stemmer.Stemmer("english")


def meanings_of(stems: Sequence[str]) -> np.ndarray:
    """A vector for each, near those of words like it. An unknown word's is zero."""
    with safetensors.safe_open(MEANINGS, "np") as stored:
        about, vectors = stored.metadata(), stored.get_tensor("vectors")
    check_version(MEANINGS, int(about["format_version"]), FORMAT_VERSION)
    places = {stem: place for place, stem in enumerate(about["stems"].split())}
    padded = np.vstack([vectors, np.zeros_like(vectors[:1])]).astype(np.float32)
    return unit(padded[[places.get(stem, -1) for stem in stems]])


def unit(vectors: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled
