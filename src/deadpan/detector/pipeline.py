"""The one path from Sample to Prediction."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from deadpan.config import modality_of
from deadpan.detector.engine import Engine
from deadpan.detector.language import plainly_not_english
from deadpan.detector.storage import Manifest
from deadpan.encoders.base import TRUNCATED, Arrays, Item
from deadpan.encoders.inputs import Inputs
from deadpan.errors import InputError
from deadpan.media.source import content_hash
from deadpan.sample import MODALITIES, Prediction, Sample

if TYPE_CHECKING:
    from deadpan.detector.transcribe import Transcriber

TAGS_PER_PICTURE = 5
# A chunk is sorted by length and searched for repeats; its media are held decoded.
_CHUNK_SAMPLES = 1024
_CHUNK_MEDIA = 32
_MEDIA = ("image", "audio", "video")


@dataclass
class Job:
    """One distinct input on its way through."""

    sample: Sample
    item: Item | InputError
    picture: Arrays | None = None  # awaiting the tagger
    tags: tuple[str, ...] = ()
    transcript: str | None = None
    margin: float = 0.0


class Pipeline:
    def __init__(self, manifest: Manifest, engine: Engine) -> None:
        self.config, self.engine, self._tag_words = manifest.config, engine, manifest.tag_words
        self._inputs = {
            False: Inputs(engine.preparers),
            True: Inputs(engine.preparers, engine.frozen),
        }
        self._preparing = threading.Lock()
        usable = {modality_of(stream) for stream in engine.preparers}
        if any(preparer.config.context_tokens for preparer in engine.preparers.values()):
            usable.add("context")
        if self._tag_words:
            usable.add("image")
        if self.config.transcriber:
            usable.add("audio")
        self.modalities = tuple(name for name in MODALITIES if name in usable)
        # A video supplies its sound track, and a speaker tells whose the earlier turns are.
        self._accepted = usable | {"speaker"} | ({"video"} if "audio" in usable else set())

    def run(self, samples: Iterable[Sample], cache: bool = False) -> Iterator[Job]:
        """A finished job for each sample, in order. The next chunk is decoded meanwhile."""
        chunks = self._chunks(samples)
        jobs = self._prepare(next(chunks, []), cache)
        with ThreadPoolExecutor(1, "deadpan-decode") as decoder:
            for chunk in chunks:
                following = decoder.submit(self._prepare, chunk, cache)
                yield from self._finish(jobs)
                jobs = following.result()
        yield from self._finish(jobs)

    def _chunks(self, samples: Iterable[Sample]) -> Iterator[list[Sample]]:
        chunk: list[Sample] = []
        with_media = 0
        for sample in samples:
            chunk.append(sample)
            with_media += any(getattr(sample, name) is not None for name in _MEDIA)
            if len(chunk) == _CHUNK_SAMPLES or with_media == _CHUNK_MEDIA:
                yield chunk
                chunk, with_media = [], 0
        if chunk:
            yield chunk

    def _prepare(self, chunk: list[Sample], cache: bool) -> list[Job]:
        """Equal inputs share one job."""
        distinct: dict[Hashable, Job] = {}
        jobs = []
        with self._preparing:
            for sample in chunk:
                try:
                    if (key := self._identity(sample)) not in distinct:
                        distinct[key] = self._start(sample)
                    jobs.append(distinct[key])
                except InputError as error:
                    jobs.append(Job(sample, error))
            items = self._inputs[cache].items([job.sample for job in distinct.values()])
        for job, item in zip(distinct.values(), items, strict=True):
            job.item = item
        return jobs

    def _identity(self, sample: Sample) -> Hashable:
        media = [
            (name, content_hash(source) if self._reads(sample, name) else None)
            for name in _MEDIA
            if (source := getattr(sample, name)) is not None
        ]
        return (sample.text, sample.tags, sample.speaker, sample.context, *media)

    def _reads(self, sample: Sample, medium: str) -> bool:
        if medium == "image" and "image" not in self.engine.preparers:
            return self._needs_tagger(sample)
        return medium in self._accepted

    def _needs_tagger(self, sample: Sample) -> bool:
        return bool(self._tag_words) and sample.image is not None and not sample.tags

    def _start(self, sample: Sample) -> Job:
        job = Job(sample, {})
        if self._needs_tagger(sample):
            job.picture = self.engine.tagger_preparer.prepare(sample)
        if self.config.transcriber and not sample.has("text"):
            from deadpan.media.audio import sound_of

            if (sound := sound_of(sample)) is not None:
                job.transcript = self._transcriber.text(sound)
                job.sample = sample.replace(text=job.transcript)
        return job

    @cached_property
    def _transcriber(self) -> Transcriber:
        from deadpan.detector.transcribe import Transcriber

        assert self.config.transcriber is not None
        return Transcriber(self.config.transcriber)

    def _finish(self, jobs: list[Job]) -> list[Job]:
        distinct = list({id(job): job for job in jobs}.values())
        self._tag(distinct)
        for job in distinct:
            if not job.item:
                job.item = self._nothing_usable(job.sample)
        ready = [(job, job.item) for job in distinct if not isinstance(job.item, InputError)]
        margins = self.engine.margins([item for _, item in ready])
        for (job, _), margin in zip(ready, margins, strict=True):
            job.margin = float(margin)
        return jobs

    def _tag(self, jobs: list[Job]) -> None:
        waiting = [(job, job.picture) for job in jobs if job.picture]
        if not waiting:
            return
        scores = self.engine.tag_scores([picture for _, picture in waiting])
        preparer = self.engine.preparers["tags"]
        for (job, _), best in zip(waiting, best_tags(scores), strict=True):
            job.tags, job.picture = tuple(self._tag_words[index] for index in best), None
            tagged = Sample(tags=job.tags)
            if not isinstance(job.item, InputError) and preparer.identify(tagged) is not None:
                job.item["tags"] = preparer.prepare(tagged)

    def _nothing_usable(self, sample: Sample) -> InputError:
        given = [name for name in sample.modalities if name != "speaker"]
        cause = f"its {' and '.join(given)} cannot be used" if given else "the input is empty"
        if given == ["video"] and "audio" in self.modalities:
            cause = "the video has no sound track"
        return InputError(f"nothing to judge: {cause}; give {' or '.join(self.modalities)}")

    def describe(self, job: Job, probability: float, threshold: float) -> Prediction:
        assert not isinstance(job.item, InputError)
        used = {modality_of(stream) for stream in job.item}
        if job.tags:
            used = used - {"tags"} | {"image"}
        truncated = any(TRUNCATED in arrays for arrays in job.item.values())
        warnings = [
            f"this detector cannot use {name}; it was ignored"
            for name in job.sample.modalities
            if name not in self._accepted
        ]
        if job.sample.tags and "tags" in self._accepted and not {"tags"} & used:
            warnings.append("this detector knows none of these tags; they were ignored")
        if truncated:
            warnings.append("the text is longer than the encoder's window; its end was not read")
        if self.config.language == "en" and plainly_not_english(job.sample.text or ""):
            warnings.append("the text does not look like English, which this detector is for")
        return Prediction(
            sarcastic=probability >= threshold,
            probability=probability,
            modalities=tuple(name for name in MODALITIES if name in used),
            truncated=truncated,
            tags=job.tags,
            transcript=job.transcript,
            warnings=tuple(warnings),
        )


def best_tags(scores: np.ndarray) -> np.ndarray:
    """The indices of each picture's tags, best first."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :TAGS_PER_PICTURE]
