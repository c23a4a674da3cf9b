"""Fixed word vectors from a file in GloVe's text format."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders.base import VECTORS, Arrays, Preparer, check_pooling
from deadpan.encoders.text.tokens import text_of
from deadpan.errors import InputError
from deadpan.sample import Sample


class GloveFile:
    """Holds only each word's place in the file, since the large files have two million."""

    def __init__(self, path: Path) -> None:
        self.path, self.width = path, 0
        self._offsets: dict[str, int] = {}
        offset = 0
        with path.open("rb") as file:
            for line in file:
                is_header = offset == 0 and all(field.isdigit() for field in line.split())
                if line.strip() and not is_header:
                    self.width = self.width or len(line.split()) - 1
                    word, *rest = line.split(None, 2)
                    # A few of GloVe's own entries have spaces in them; no token can match one.
                    if rest and rest[0].strip(b"+-.")[:1].isdigit():
                        self._offsets.setdefault(word.decode("utf-8-sig", "replace"), offset)
                offset += len(line)
        if not self._offsets:
            raise InputError(f"{path} holds no word vectors; each line needs a word and numbers")

    @staticmethod
    def open(name: str) -> GloveFile:
        path = Path(name)
        if not path.is_file():
            raise InputError(f"{name}: no such file of word vectors; check the path")
        return _open(path.resolve(), path.stat().st_mtime_ns)

    def __contains__(self, word: str) -> bool:
        return word in self._offsets

    def __getitem__(self, word: str) -> np.ndarray:
        with self.path.open("rb") as file:
            file.seek(self._offsets[word])
            numbers = file.readline().split()[1:]
        try:
            return np.array(numbers[-self.width :], dtype=np.float32).reshape(self.width)
        except ValueError:
            raise InputError(
                f"{self.path}: the line of {word!r} does not hold {self.width} numbers; mend it"
            ) from None


@lru_cache(maxsize=1)
def _open(path: Path, modified: int) -> GloveFile:
    return GloveFile(path)


class GlovePreparer(Preparer):
    """The vectors of the words that the file knows; one zero vector if it knows none."""

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        check_pooling(stream, config, "none", "mean")
        if config.name is None:
            raise InputError(f"setting encoders.{stream}.name: give the file of word vectors")
        self.file = GloveFile.open(config.name)
        super().__init__(stream, config.model_copy(update={"name": str(self.file.path)}))

    @property
    def width(self) -> int:
        return self.file.width

    def identify(self, sample: Sample) -> str | None:
        return text_of(sample, self.stream, self.config)

    def prepare(self, sample: Sample) -> Arrays:
        words = [word for word in (self.identify(sample) or "").split() if word in self.file]
        known = [self.file[word] for word in words[: self.config.max_tokens]]
        vectors = np.array(known or [np.zeros(self.width)], dtype=np.float32)
        if self.config.pooling == "mean":
            vectors = vectors.mean(axis=0, keepdims=True)
        return {VECTORS: vectors}
