"""Another detector's log-odds on the text, as a stream: what it learned from posts carries over."""

from functools import cached_property
from pathlib import Path

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.detector import storage
from deadpan.detector.detector import Detector
from deadpan.encoders.base import TRUNCATED, VECTORS, Arrays, Preparer, digest
from deadpan.errors import InputError
from deadpan.sample import Sample


class VerdictPreparer(Preparer):
    """A saved detector holds a copy of the other, which a later release may replace."""

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        if config.name is None:
            raise InputError("a verdict encoder needs a name: post, a folder or a hub id")
        super().__init__(stream, config)
        self._source: str | Path = config.name

    @cached_property
    def _detector(self) -> Detector:
        return Detector.load(self._source)

    @property
    def width(self) -> int:
        return 1

    def identify(self, sample: Sample) -> str | None:
        return sample.text if sample.has("text") else None

    def prepare(self, sample: Sample) -> Arrays:
        (job,) = self._detector.pipeline.run([Sample(sample.text)])
        if isinstance(job.item, InputError):
            raise job.item
        arrays: Arrays = {VECTORS: np.array([[job.margin]], np.float32)}
        if any(TRUNCATED in read for read in job.item.values()):
            arrays[TRUNCATED] = np.ones(1, dtype=bool)
        return arrays

    def signature(self) -> str:
        return digest([self.version, self._detector.engine.fingerprint])

    def store(self, folder: Path) -> None:
        self._detector.save(folder / self.stream)

    def restore(self, folder: Path) -> None:
        # A bundled detector needs no copy: it is released together with the other.
        if (folder / self.stream).is_dir() or folder.parent != storage.BUNDLED_FOLDER:
            self._source = folder / self.stream
