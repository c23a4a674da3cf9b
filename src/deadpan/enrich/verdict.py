"""Another detector's log-odds on the text: what it learned from posts carries over."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders.base import TRUNCATED, VECTORS, Arrays, Blueprint, digest
from deadpan.enrich.base import Enricher, Host
from deadpan.errors import InputError
from deadpan.sample import Sample


class Verdict(Enricher):
    """A saved detector holds a copy of the other, which a later release may replace."""

    reads, in_training = "text", True

    def __init__(self, name: str, config: EncoderConfig, host: Host) -> None:
        if config.name is None:
            raise InputError("a verdict encoder needs a name: post, a folder or a hub id")
        super().__init__(name, config, host)
        # A bundled detector needs no copy: it is released together with the other.
        self._source = config.name if host.folder is None or host.bundled else host.folder / name
        if isinstance(self._source, Path) and self._source.parent.name == "original":
            shared = self._source.parents[1] / name  # with the export around it
            self._source = self._source if self._source.is_dir() else shared
        if isinstance(self._source, Path) and not self._source.is_dir():
            raise InputError(f"{self._source} is missing; copy the whole detector again")

    @cached_property
    def _other(self) -> Any:
        return self.host.open_detector(self._source)

    def identify(self, sample: Sample) -> str | None:
        if not sample.has("text"):
            return None
        earlier = [turn.text for turn in self._asked(sample).context]
        return digest([sample.text, earlier]) if earlier else sample.text

    def _asked(self, sample: Sample) -> Sample:
        """The other detector decides how much of the context it reads."""
        return Sample(sample.text, context=sample.context if self.config.context_tokens else ())

    def derive(self, samples: Sequence[Sample]) -> list[Arrays | InputError]:
        return [
            job.error
            or {VECTORS: np.array([[job.margin]], np.float32)}
            | ({TRUNCATED: np.ones(1, dtype=bool)} if job.truncated else {})
            for job in self._other.pipeline.run(list(map(self._asked, samples)))
        ]

    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        return sample.enriched(self.name, arrays)

    def signature(self) -> str:
        other = self._other
        extras = [
            part.model_dump() for part in (other.config.passages, other.manifest.head) if part
        ]
        return digest([1, other.engine.fingerprint, *extras])

    def store(self, folder: Path) -> None:
        self._other.save(folder / self.name)

    def export(
        self, folder: Path, samples: Sequence[Sample]
    ) -> list[tuple[Blueprint, list[Arrays]]]:
        if self._other.manifest.runtime != "onnx":
            raise InputError(
                f"this detector reads the verdict of {self.config.name}, which is not an export; "
                "export that one, and train this one on the export"
            )
        self.store(folder)
        return []
