"""A picture's tags, for a model that sees pictures through words."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.backends.base import Backend
from deadpan.config import EncoderConfig
from deadpan.encoders.base import Arrays, Blueprint, Preparer
from deadpan.errors import InputError
from deadpan.hashing import digest
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Member
from deadpan.steps.derivation import Derivation, on_each_picture

TAGGER = "tagger"  # its name among the weights, and that of its graph
TAGS_PER_PICTURE = 5


class Tags(Derivation):
    encoder: EncoderConfig
    words: list[str]

    def reads(self, members: Mapping[str, Member]) -> Collection[str]:
        return ["image"]

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        super().__call__(cases, kit)
        for case in cases:
            if self.step in case.sample.derived:  # also where an explanation holds them fixed
                case.found["tags"], case.origins["tags"] = case.sample.derived[self.step], "image"

    def identify(self, sample: Sample, kit: Kit) -> str | None:
        if sample.image is None or sample.tags or "tags" in sample.masked:
            return None
        return content_hash(sample.image)

    def derive(self, samples: Sequence[Sample], kit: Kit) -> list[Arrays | InputError]:
        preparer = self._preparer(kit.backend())
        pictures = on_each_picture(preparer.prepare, samples)
        good = [picture for picture in pictures if not isinstance(picture, InputError)]
        scores = iter(kit.backend().run(_blueprint(preparer), good) if good else ())
        return [
            picture if isinstance(picture, InputError) else {"best": best_tags(next(scores))}
            for picture in pictures
        ]

    def apply(self, case: Case, arrays: Arrays) -> None:
        tags = tuple(self.words[index] for index in arrays["best"])
        case.sample = case.sample.enriched(self.step, tags, tags=tags)

    def signature(self, kit: Kit) -> str:
        return digest([self._preparer(kit.backend()).signature(), kit.backend().fingerprint])

    def export(
        self, folder: Path, samples: Sequence[Sample], backend: Backend
    ) -> list[tuple[Blueprint, list[Arrays]]]:
        preparer = self._preparer(backend)
        preparer.export_files(folder)
        return [(_blueprint(preparer), [preparer.prepare(s) for s in samples if s.has("image")])]

    def _preparer(self, backend: Backend) -> Preparer:
        return backend.picture_preparer(TAGGER, self.encoder)


def _blueprint(preparer: Preparer) -> Blueprint:
    def build(weights: Any) -> Any:
        from deadpan.encoders.vision.transformer import Tagger

        encoder = preparer.build_encoder()
        assert encoder is not None
        return Tagger(encoder, weights)

    return Blueprint(TAGGER, build)


def best_tags(scores: np.ndarray) -> np.ndarray:
    """The indices of a picture's tags, best first."""
    return np.argsort(-scores, axis=-1, kind="stable")[..., :TAGS_PER_PICTURE]
