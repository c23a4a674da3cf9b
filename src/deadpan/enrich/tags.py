"""A picture's tags, for a model that sees pictures through words."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.encoders.base import Arrays, Blueprint, digest
from deadpan.encoders.vision.image import ImagePreparer
from deadpan.enrich.base import Enricher, on_each_picture
from deadpan.errors import InputError
from deadpan.media.source import content_hash
from deadpan.sample import Sample

TAGGER = "tagger"  # its name among the weights, and that of its graph
TAGS_PER_PICTURE = 5


class Tags(Enricher):
    reads, stands_in_as = "image", "tags"

    def identify(self, sample: Sample) -> str | None:
        if sample.image is None or sample.tags or "tags" in sample.masked:
            return None
        return content_hash(sample.image)

    def derive(self, samples: Sequence[Sample]) -> list[Arrays | InputError]:
        pictures = on_each_picture(self._preparer.prepare, samples)
        good = [picture for picture in pictures if not isinstance(picture, InputError)]
        scores = iter(self.host.runtime.run(self._blueprint, good) if good else ())
        return [
            picture if isinstance(picture, InputError) else {"best": best_tags(next(scores))}
            for picture in pictures
        ]

    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        tags = tuple(self.host.tag_words[index] for index in arrays["best"])
        return sample.enriched(self.name, tags, tags=tags)

    def signature(self) -> str:
        return digest([self._preparer.signature(), self.host.fingerprint()])

    def export(
        self, folder: Path, samples: Sequence[Sample]
    ) -> list[tuple[Blueprint, list[Arrays]]]:
        self._preparer.export_files(folder)
        return [(self._blueprint, [self._preparer.prepare(s) for s in samples if s.has("image")])]

    @cached_property
    def _preparer(self) -> ImagePreparer:
        return ImagePreparer(TAGGER, self.config, self.host.folder if self.host.exported else None)

    @property
    def _blueprint(self) -> Blueprint:
        def build(weights: Any) -> Any:
            from deadpan.encoders.vision.transformer import Tagger

            return Tagger(self._preparer.build_encoder(), weights)

        return Blueprint(TAGGER, build)


def best_tags(scores: np.ndarray) -> np.ndarray:
    """The indices of a picture's tags, best first."""
    return np.argsort(-scores, axis=-1, kind="stable")[..., :TAGS_PER_PICTURE]
