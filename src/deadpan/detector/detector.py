"""Encoders, a model and its calibration, which predict and are saved together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from deadpan.config import Config
from deadpan.detector import storage
from deadpan.detector.engine import Engine
from deadpan.detector.pipeline import Pipeline
from deadpan.encoders.base import digest
from deadpan.errors import InputError, warn
from deadpan.files import PathLike, atomic_folder
from deadpan.sample import AudioSource, ImageSource, MediaFile, Prediction, Sample, Turn

if TYPE_CHECKING:
    from deadpan.detector.explain import Explanation


class Detector:
    """Get one from `Detector.load` or `train`. It may be shared between threads."""

    def __init__(
        self,
        manifest: storage.Manifest,
        engine: Engine,
        card: str = "",
        log: Sequence[dict[str, Any]] = (),
        *,
        threshold: float | None = None,
        base_rate: float | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"the threshold must lie between 0 and 1, not {threshold}")
        self.manifest, self.engine, self.card, self.log = manifest, engine, card, list(log)
        self.threshold = 0.5 if threshold is None else threshold
        self.calibration = manifest.calibration
        if base_rate is not None:
            self.calibration = self.calibration.at_base_rate(base_rate)
        self.pipeline = Pipeline(manifest, engine)

    @classmethod
    def load(
        cls,
        name: PathLike = "post",
        *,
        device: str | None = None,
        threshold: float | None = None,
        base_rate: float | None = None,
    ) -> Detector:
        """Load "post", "dialogue", a folder or a hub id.

        `base_rate` is the share of sarcasm that you expect; probabilities are corrected for it.
        """
        folder = storage.locate(name)
        manifest = storage.read_manifest(folder)
        engine: Engine
        if manifest.runtime == "onnx":
            from deadpan.detector.onnx_engine import OnnxEngine

            engine = OnnxEngine(folder, manifest, device)
        else:
            from deadpan.detector.torch_engine import TorchEngine

            engine = TorchEngine.load(folder, manifest, device)
        card, log = storage.read_card_and_log(folder)
        return cls(manifest, engine, card, log, threshold=threshold, base_rate=base_rate)

    def save(self, folder: PathLike) -> Path:
        """Write the detector as it was trained: `threshold` and `base_rate` are not stored."""
        with atomic_folder(folder, storage.LOG) as draft:
            self.engine.save(draft)
            storage.write_documents(draft, self.manifest, self.card, self.log)
        return Path(folder)

    @property
    def config(self) -> Config:
        return self.manifest.config

    @property
    def modalities(self) -> tuple[str, ...]:
        """The inputs that it can use."""
        return self.pipeline.modalities

    @property
    def fingerprint(self) -> str:
        """Equal only for detectors that give the same verdicts."""
        settings = [self.manifest.model_dump(), self.calibration.model_dump(), self.threshold]
        return digest([settings, self.engine.fingerprint])

    def predict(
        self,
        text: str | Sample | None = None,
        *,
        image: ImageSource | None = None,
        tags: str | Sequence[str] | None = None,
        audio: AudioSource | None = None,
        video: MediaFile | None = None,
        speaker: str | None = None,
        context: str | Sequence[Turn | str] | None = None,
    ) -> Prediction:
        """The verdict on one Sample, or on the parts of one."""
        parts: dict[str, Any] = {"image": image, "tags": tags, "audio": audio, "video": video}
        parts |= {"speaker": speaker, "context": context}
        given = {name: part for name, part in parts.items() if part is not None}
        prediction = next(self.predict_many([as_sample(text).replace(**given)]))
        for message in prediction.warnings:
            warn(message)
        return prediction

    def predict_many(self, samples: Iterable[Sample | str] | Any) -> Iterator[Prediction]:
        """Verdicts on Samples, texts or a data frame's rows: lazy, batched, in input order."""
        for result in self.try_many(samples):
            if isinstance(result, InputError):
                raise result
            yield result

    def try_many(
        self, samples: Iterable[Sample | str] | Any, *, cache: bool = False
    ) -> Iterator[Prediction | InputError]:
        """As `predict_many`, but a bad sample yields its error and the rest go on.

        With `cache`, frozen features are kept on disk, for data that will be seen again.
        """
        for job in self.pipeline.run(as_samples(samples), cache):
            if isinstance(job.item, InputError):
                yield job.item
            elif not np.isfinite(job.margin):
                yield InputError("the model gave no number for this input; check its media")
            else:
                probability = float(self.calibration.probabilities(np.array(job.margin)))
                yield self.pipeline.describe(job, probability, self.threshold)

    def explain(self, sample: Sample | str) -> Explanation:
        """What drove the verdict."""
        from deadpan.detector.explain import explain

        return explain(self, as_sample(sample))

    def push_to_hub(self, repository: str, *, private: bool = True) -> str:
        """Upload the detector with its card, and return its address."""
        from deadpan.detector.hub import push

        return push(self, repository, private=private)

    def __repr__(self) -> str:
        return f"<Detector {self.config.architecture} on {', '.join(self.modalities)}>"


def as_sample(value: Sample | str | None) -> Sample:
    return value if isinstance(value, Sample) else Sample(value)


def as_samples(values: Iterable[Sample | str] | Any) -> Iterator[Sample]:
    if isinstance(values, str | Sample):
        raise InputError("predict_many takes a list; use predict for one text")
    if hasattr(values, "columns"):
        from deadpan.data.frames import samples_from_frame

        return iter(samples_from_frame(values))
    # pandas marks an absent text with NaN, which is the one value unequal to itself.
    return (as_sample(None if isinstance(v, float) and v != v else v) for v in values)
