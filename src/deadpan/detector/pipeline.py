"""The one path from Sample to Prediction."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields

import numpy as np

from deadpan.data.columns import MEDIA
from deadpan.detector.calibration import sigmoid
from deadpan.detector.chunks import chunked
from deadpan.detector.language import has_no_words, plainly_not_english
from deadpan.detector.passages import Part, parts_of, pool_parts
from deadpan.detector.storage import Manifest
from deadpan.encoders import pretrained
from deadpan.encoders.base import TRUNCATED, Item
from deadpan.encoders.inputs import Inputs, check_text
from deadpan.enrich.enrichment import Enrichment
from deadpan.errors import InputError, NothingToJudgeError
from deadpan.media.source import shared_clips
from deadpan.runtime.engine import Engine
from deadpan.sample import MODALITIES, Prediction, Sample

_REPORTED = {each.name for each in fields(Prediction)}


@dataclass
class Job:
    """One distinct input on its way through. It has an item for each of its parts."""

    sample: Sample
    error: InputError | None = None
    parts: list[Part] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    margin: float = 0.0
    passage: str | None = None  # the one that decided
    mean: np.ndarray | None = None  # of that passage's text vectors, where they were asked for

    @property
    def truncated(self) -> bool:
        return any(TRUNCATED in arrays for item in self.items for arrays in item.values())


class Pipeline:
    """Enriches, prepares and judges Samples in chunks. Threads may share it."""

    def __init__(
        self, manifest: Manifest, engine: Engine, enrichment: Enrichment, offline: bool = False
    ) -> None:
        self.config, self.engine, self.enrichment = manifest.config, engine, enrichment
        self._head, self._offline = manifest.head, offline
        self._inputs = Inputs(engine.preparers, engine.frozen)
        self._preparing = threading.Lock()
        usable = self.config.inputs | {enricher.reads for enricher in enrichment.enrichers}
        self.modalities = tuple(name for name in MODALITIES if name in usable)
        # A video supplies its sound track, and a speaker tells whose the earlier turns are.
        self._accepted = usable | {"speaker"} | ({"video"} if "audio" in usable else set())

    def run(
        self,
        samples: Iterable[Sample],
        cache: bool = False,
        at_hand: bool = False,
        means: bool = False,
    ) -> Iterator[Job]:
        """A finished job for each sample, in order.

        Where the samples are `at_hand`, as a list's are, the next chunk is decoded meanwhile.
        A stream is not read ahead, since its next sample may be long in coming.
        """
        at_hand = at_hand or isinstance(samples, Sized)
        chunks = chunked(samples, at_hand)
        if not at_hand:
            for chunk in chunks:
                yield from self._judge(self._prepare(chunk, cache), means)
            return
        jobs = self._prepare(next(chunks, []), cache)
        with ThreadPoolExecutor(1, "deadpan-decode") as decoder:
            for chunk in chunks:
                following = decoder.submit(self._prepare, chunk, cache)
                yield from self._judge(jobs, means)
                jobs = following.result()
        yield from self._judge(jobs, means)

    def _prepare(self, chunk: list[Sample], cache: bool) -> list[Job]:
        """Equal inputs share one job."""
        with shared_clips(chunk) as samples, pretrained.offline(self._offline):
            distinct: dict[Hashable, Job] = {}
            jobs = [distinct.setdefault(_identity(s), Job(s)) for s in samples]
            for job in distinct.values():
                try:
                    check_text(job.sample)
                except InputError as error:
                    job.error = error
            pending = [job for job in distinct.values() if not job.error]
            enriched = self.enrichment([job.sample for job in pending], cache)
            for job, result in zip(pending, enriched, strict=True):
                if isinstance(result, InputError):
                    job.error = result
                else:
                    job.sample = result
            with self._preparing:
                self._fill([job for job in pending if not job.error], cache)
        return jobs

    def _fill(self, jobs: list[Job], cache: bool) -> None:
        for job in jobs:
            job.parts = parts_of(job.sample, self.config, self._fits)
        parts = [(job, part.sample) for job in jobs for part in job.parts]
        items = self._inputs.items([sample for _, sample in parts], cache)
        for (job, _), item in zip(parts, items, strict=True):
            if isinstance(item, InputError):
                job.error = item
            elif not item:
                job.error = self._nothing_usable(job.sample)
            else:
                job.items.append(item)

    def _fits(self, text: str) -> bool:
        return self.engine.preparers["text"].fits(text)

    def _judge(self, jobs: list[Job], means: bool) -> list[Job]:
        ready = list({id(job): job for job in jobs if not job.error}.values())
        if not (items := [item for job in ready for item in job.items]):
            return jobs
        if means or self._head:
            results = self.engine.margins_and_means(items, "text")
        else:
            results = self.engine.margins(items)[:, None]
        start = 0
        for job in ready:
            own, start = results[start : start + len(job.items)], start + len(job.items)
            own[:, 0] += [self.config.tagger_shift * part.beside_guessed_tags for part in job.parts]
            best = int(own[:, 0].argmax())
            job.margin, job.mean = float(own[best, 0]), own[best, 1:]
            if len(own) > 1:
                job.margin = pool_parts(own[:, 0], job.parts, self.config.passages)
                job.passage = job.parts[best].passage
            if self._head:  # after the pooling, which is where `adapt` fitted it
                job.margin += float(job.mean @ self._head.weights)
            if not np.isfinite(job.margin):
                job.error = InputError("the model gave no number for this input; check its media")
        return jobs

    def _nothing_usable(self, sample: Sample) -> InputError:
        if doubts := [doubt for each in self.enrichment.enrichers for doubt in each.doubts(sample)]:
            return NothingToJudgeError(f"nothing to judge: {doubts[0]}")
        given = [name for name in sample.modalities if name != "speaker"]
        cause = f"its {' and '.join(given)} cannot be used" if given else "the input is empty"
        if given == ["video"] and "audio" in self.modalities:
            cause = "the video has no sound track"
        wanted = [name for name in self.modalities if name not in given] or self.modalities
        return NothingToJudgeError(f"nothing to judge: {cause}; give {' or '.join(wanted)}")

    def describe(self, job: Job, log_odds: float, threshold: float) -> Prediction:
        """The Prediction for a job without an error, given its calibrated `log_odds`."""
        sample, preparers = job.sample, self.engine.preparers
        used = {name for stream in job.items[0] for name in preparers[stream].reads(sample)}
        warnings = [
            f"this detector cannot use {name}; it was ignored"
            for name in sample.modalities
            if name not in self._accepted
        ]
        if job.parts[0].sample.tags and "tags" in self._accepted and "tags" not in used:
            warnings.append("this detector knows none of these tags; they were ignored")
        for enricher in self.enrichment.enrichers:
            warnings += enricher.doubts(sample)
            if enricher.stands_in_as and enricher.name in sample.derived:
                used = used - {enricher.stands_in_as} | {enricher.reads}
        words = sample.picture_text if self.config.picture_text else None
        if words:
            used = {name for name in used if sample.has(name)} | {"image"}
        if truncated := job.truncated:
            warnings.append("the text is longer than the encoder's window; its end was not read")
        if has_no_words(sample.text or ""):
            warnings.append("the text is only a link, a handle or a placeholder")
        if self.config.language == "en" and plainly_not_english(sample.text or words or ""):
            warnings.append("the text does not look like English, which this detector is for")
        reported = {name: value for name, value in sample.derived.items() if name in _REPORTED}
        reported["picture_text"] = words or None
        probability = float(sigmoid(np.array(log_odds)))
        return Prediction(
            sarcastic=probability >= threshold,
            probability=probability,
            modalities=tuple(name for name in MODALITIES if name in used),
            truncated=truncated,
            warnings=tuple(warnings),
            passage=job.passage,
            log_odds=log_odds,
            **reported,
        )


def _identity(sample: Sample) -> Hashable:
    """Media count by their object here; equal content is found by whatever reads it."""
    media = (id(getattr(sample, name)) for name in MEDIA)
    words = (sample.text, sample.tags, sample.picture_text, sample.speaker, sample.context)
    return (*words, sample.masked, tuple(sample.derived), *media)
