"""Encoders, a model and its calibration, which predict and are saved together."""

from __future__ import annotations

import copy
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from deadpan.config import Config
from deadpan.detector import storage
from deadpan.detector.loading import Source, open_engine
from deadpan.detector.pipeline import Pipeline
from deadpan.detector.seen import Seen, read_seen, write_seen
from deadpan.encoders.base import digest
from deadpan.enrich.base import Host
from deadpan.enrich.enrichment import Enrichment
from deadpan.errors import DeadpanError, InputError, warn
from deadpan.files import PathLike, atomic_folder, cache_folder
from deadpan.runtime.engine import Engine
from deadpan.sample import AudioSource, ImageSource, MediaFile, Prediction, Sample, Turn

if TYPE_CHECKING:
    from deadpan.explain import Explanation


class Detector:
    """Judges posts and lines of dialogue. Get one from `Detector.load`, `train` or `adapt`.

    Threads may share it. A pickle or a deep copy of it refers to its files, and holds no weights.

    Attributes:
        threshold: The probability from which a verdict is sarcastic.
        card: The model card, in Markdown.
        manifest: What `config.json` holds; `manifest.metrics` has the scores of its training.
        log: A row for each epoch of its training.
    """

    def __init__(
        self,
        manifest: storage.Manifest,
        engine: Engine,
        card: str = "",
        log: Sequence[dict[str, Any]] = (),
        *,
        threshold: float | None = None,
        base_rate: float | None = None,
        source: Source | None = None,
        folder: Path | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"the threshold must lie between 0 and 1, not {threshold}")
        self.manifest, self.engine, self.card, self.log = manifest, engine, card, list(log)
        self.threshold = manifest.threshold if threshold is None else threshold
        self.calibration = manifest.calibration
        if base_rate is not None:
            self.calibration = self.calibration.at_base_rate(base_rate)
        self.source, self.folder = source or Source(), folder
        offline = self.source.local_files_only
        host = Host(
            engine.runtime,
            partial(Detector.load, device=self.source.device, local_files_only=offline),
            lambda: engine.fingerprint,
            folder,
            exported=manifest.runtime == "onnx",
            bundled=folder is not None and folder.is_relative_to(storage.BUNDLED_FOLDER),
            tag_words=manifest.tag_words,
            ocr=self.source.ocr,
        )
        self.pipeline = Pipeline(manifest, engine, Enrichment.of(manifest.config, host), offline)

    @classmethod
    def load(
        cls,
        name: PathLike = "post",
        *,
        device: str | None = None,
        threshold: float | None = None,
        base_rate: float | None = None,
        revision: str | None = None,
        local_files_only: bool = False,
        batch_size: int | None = None,
        ocr: bool = True,
    ) -> Detector:
        """Load a detector.

        Args:
            name: "post", "post-large", "dialogue", a folder or a hub id.
            device: "cpu", "cuda", "cuda:1" or "mps", for every network that it runs. By default an
                int8 export takes the CPU and any other the best device present.
            threshold: The probability from which a verdict is sarcastic. Default: its own.
            base_rate: The share of sarcasm that you expect; probabilities are corrected for it.
            revision: The branch, tag or commit of a hub id.
            local_files_only: Never use the network, now or for an encoder that is needed later.
            batch_size: The most samples that a network takes at once.
            ocr: If false, the words in pictures are left unread.

        Raises:
            InputError: There is no such detector or device, or a value is out of range.
            DeadpanError: A download failed, or a library that it needs is not installed.
        """
        where = name if isinstance(name, str) else Path(name)
        source = Source(where, revision, device, local_files_only, batch_size, ocr=ocr)
        return cls._open(source, threshold=threshold, base_rate=base_rate)

    @classmethod
    def _open(cls, source: Source, **options: Any) -> Detector:
        folder, manifest = source.read()
        engine = open_engine(folder, manifest, source)
        if source.name not in storage.BUNDLED and Path(str(source.name)).exists():
            source = replace(source, name=Path(str(source.name)).resolve())
        card, log = storage.read_card_and_log(folder)
        return cls(manifest, engine, card, log, source=source, folder=folder, **options)

    def in_torch(self) -> Detector:
        """Itself; or for an export that holds its torch original, that one."""
        if self.folder is None or storage.original_of(self.folder) == self.folder:
            return self
        return self._open(replace(self._on_disk(), original=True))

    def save(self, folder: PathLike) -> Path:
        """Write the detector as it was trained: `threshold` and `base_rate` are not stored.

        Args:
            folder: New, empty, or an earlier detector's, which is replaced.

        Returns:
            The folder.

        Raises:
            InputError: The folder holds other files.
        """
        with atomic_folder(folder, storage.LOG, storage.PARTS) as draft:
            self.engine.save(draft)
            for enricher in self.pipeline.enrichment.enrichers:
                enricher.store(draft)
            if self.folder and (original := storage.original_of(self.folder)) != self.folder:
                shutil.copytree(original, draft / storage.ORIGINAL, copy_function=shutil.copyfile)
            write_seen(draft, self.seen)
            storage.write_documents(draft, self.manifest, self.card, self.log)
        if self.source.name is None:
            self.source = replace(self.source, name=Path(folder).resolve())
        return Path(folder)

    @cached_property
    def seen(self) -> Seen:
        """Hashes of the rows that it learned from. Empty where none were kept."""
        return read_seen(self.folder)

    @property
    def config(self) -> Config:
        """The settings that it was trained with."""
        return self.manifest.config

    @property
    def modalities(self) -> tuple[str, ...]:
        """The inputs that it can use."""
        return self.pipeline.modalities

    @property
    def base_rate(self) -> float:
        """The share of sarcasm that its probabilities assume."""
        return self.calibration.base_rate

    @property
    def name(self) -> str:
        """Its bundled name, hub id or folder's name; until it is saved, its architecture."""
        given = self.source.name
        return given.name if isinstance(given, Path) else given or self.config.architecture

    @property
    def fingerprint(self) -> str:
        """Equal only for detectors that give the same verdicts."""
        settings = [self.manifest.model_dump(), self.calibration.model_dump(), self.threshold]
        return digest([settings, self.engine.fingerprint, *["no ocr"] * (not self.source.ocr)])

    def pick(self, sample: Sample) -> Detector:
        """Itself, whatever the sample; see `Predictor`."""
        return self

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
        """Judge one Sample, or the parts of one, which `Sample` describes.

        Returns:
            The verdict. Each of its `warnings` is also raised as a `DeadpanWarning`.

        Raises:
            InputError: There is nothing that it can judge, or a part is bad or past a limit.
        """
        parts: dict[str, Any] = {"image": image, "tags": tags, "audio": audio, "video": video}
        parts |= {"speaker": speaker, "context": context}
        given = {name: part for name, part in parts.items() if part is not None}
        prediction = next(self.predict_many([as_sample(text).replace(**given)]))
        for message in prediction.warnings:
            warn(message)
        return prediction

    def predict_many(self, samples: Iterable[Sample | str] | Any) -> Iterator[Prediction]:
        """Judge many, lazily and in batches.

        Args:
            samples: Samples, texts or a data frame. A stream's first verdict comes at once.

        Yields:
            A verdict for each, in their order.

        Raises:
            InputError: At the first bad sample.
        """
        for result in self.try_many(samples):
            if isinstance(result, InputError):
                raise result
            yield result

    def try_many(
        self, samples: Iterable[Sample | str] | Any, *, cache: bool = False
    ) -> Iterator[Prediction | InputError]:
        """As `predict_many`, but a bad sample yields its error and the rest go on.

        Args:
            samples: Samples, texts or a data frame.
            cache: Keep frozen features, tags and transcripts on disk, for data that will recur.
        """
        for job in self.pipeline.run(as_samples(samples), cache, isinstance(samples, Sized)):
            log_odds = self.calibration.slope * job.margin + self.calibration.offset
            yield job.error or self.pipeline.describe(job, log_odds, self.threshold)

    def explain(self, sample: Sample | str) -> Explanation:
        """Find what drove the verdict on a Sample or a text.

        Returns:
            The verdict, with a weight for each word, tag, region, span of sound and earlier turn.

        Raises:
            InputError: As `predict` does.
        """
        from deadpan.explain import explain

        return explain(self, as_sample(sample))

    def push_to_hub(self, repository: str, *, private: bool = True) -> str:
        """Upload the detector with its card.

        Args:
            repository: OWNER/NAME.
            private: Whether a new repository is private.

        Returns:
            Its address.

        Raises:
            InputError: `repository` is no hub id.
            DeadpanError: The hub refused, or could not be reached.
        """
        from deadpan.detector.hub import push

        with TemporaryDirectory() as scratch:
            return push(copy.copy(self).save(Path(scratch, "detector")), repository, private)

    def __copy__(self) -> Detector:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Detector:
        """The weights never change, so they are shared."""
        twin = copy.copy(self)
        twin.manifest, twin.log = copy.deepcopy((self.manifest, self.log), memo)
        return twin

    def __reduce__(self) -> tuple[Callable[..., Detector], tuple[Any, ...], dict[str, Any]]:
        settings = {"threshold": self.threshold, "calibration": self.calibration}
        return _unpickle, (self._on_disk(), _identity(self)), settings

    def _on_disk(self) -> Source:
        """One that has no files yet gets some in the cache."""
        name = self.source.name
        if isinstance(name, str) or (name and name.exists()):
            return self.source
        folder = cache_folder().resolve() / "detectors" / _identity(self)
        if not folder.exists():
            copy.copy(self).save(folder)
        return replace(self.source, name=folder, original=False)

    def __repr__(self) -> str:
        return f"<Detector {self.config.architecture} on {', '.join(self.modalities)}>"


def _identity(detector: Detector) -> str:
    described = detector.manifest.model_dump(include={"config", "state", "head", "calibration"})
    return digest([described, detector.engine.fingerprint])


def _unpickle(source: Source, identity: str) -> Detector:
    return copy.copy(_shared(source, identity))


@lru_cache(maxsize=2)
def _shared(source: Source, identity: str) -> Detector:
    """Spark and joblib unpickle for every task, and a worker should load only once."""
    detector = Detector._open(source)
    if _identity(detector) != identity:
        raise DeadpanError(f"{source.name} is not the detector that was pickled; load it anew")
    return detector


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
