"""Picks the detector for each sample when the user names none."""

import threading
from collections.abc import Iterable, Iterator, Sized
from typing import Any

from deadpan.detector.chunks import chunked
from deadpan.detector.detector import Detector
from deadpan.detector.storage import LANGUAGE_MODEL
from deadpan.errors import InputError
from deadpan.predictor import Predictor
from deadpan.sample import MODALITIES, Prediction, Sample


def default_model(sample: Sample) -> str:
    return "dialogue" if sample.has("audio") or sample.has("video") else "post"


def load_predictor(name: str, **options: Any) -> Predictor:
    """A language model for `llm:NAME`, and else a Detector."""
    if not str(name).startswith(LANGUAGE_MODEL):
        return Detector.load(name, **options)
    from deadpan.detector.language_model import LanguageModel

    options.pop("ocr", None)  # it is given the picture itself
    return LanguageModel(name, **options)


class Detectors:
    """A Predictor: `model` for every sample, or else the bundled one that suits each.

    Each is loaded on demand, with `load_options` as `Detector.load` takes them.
    """

    def __init__(self, model: str | None = None, **load_options: Any) -> None:
        self.model, self._options = model, load_options
        self._loaded: dict[str, Predictor] = {}
        self._loading = threading.Lock()

    @property
    def modalities(self) -> tuple[str, ...]:
        return self.pick(Sample()).modalities if self.model else MODALITIES

    @property
    def threshold(self) -> float:
        return self.pick(Sample()).threshold

    @property
    def base_rate(self) -> float:
        return self.pick(Sample()).base_rate

    @property
    def name(self) -> str:
        return self.pick(Sample()).name

    @property
    def fingerprint(self) -> str:
        return self.pick(Sample()).fingerprint

    def pick(self, sample: Sample) -> Predictor:
        return self._load(self.model or default_model(sample))

    def _load(self, name: str) -> Predictor:
        with self._loading:
            if name not in self._loaded:
                self._loaded[name] = load_predictor(name, **self._options)
            return self._loaded[name]

    def try_many(
        self, samples: Iterable[Sample], *, cache: bool = False
    ) -> Iterator[Prediction | InputError]:
        if self.model:
            yield from self._load(self.model).try_many(samples, cache=cache)
            return
        for window in chunked(samples, isinstance(samples, Sized)):
            names = [default_model(sample) for sample in window]
            results = {
                name: self._load(name).try_many(
                    [sample for sample in window if default_model(sample) == name], cache=cache
                )
                for name in set(names)
            }
            yield from (next(results[name]) for name in names)
