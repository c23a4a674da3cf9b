"""What scoring, scanning, evaluating, explaining and serving need: Samples in, Predictions out."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from deadpan.errors import InputError, NoVerdictError, warn
from deadpan.io.columns import MEDIA
from deadpan.prediction import NoVerdict, Prediction
from deadpan.sample import AudioSource, ImageSource, MediaFile, Sample, Turn

Judged = Prediction | InputError
_Chunk = list[Sample | InputError]

# A chunk is sorted by length and searched for repeats; its media are held decoded.
_MOST_SAMPLES, _MOST_MEDIA = 1024, 32
_GROWTH, _PATIENCE_SECONDS = 4, 0.5
CHUNKS_AT_ONCE = 2  # one is decoded and tokenised while the cores run the other


class Predictor(ABC):
    """A Detector is one, and so is a LanguageModel. Threads may share it."""

    is_slow = False  # if so, its chunks run on the caller's thread, where Ctrl+C can end them

    @property
    @abstractmethod
    def modalities(self) -> tuple[str, ...]:
        """The inputs that it can use."""

    @property
    @abstractmethod
    def threshold(self) -> float:
        """The probability from which its verdict is sarcastic."""

    @property
    @abstractmethod
    def base_rate(self) -> float:
        """The share of sarcasm that its probabilities assume."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What to call it in a report or a reply."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Equal only for predictors that give the same verdicts."""

    @abstractmethod
    def judge(self, samples: Sequence[Sample], cache: bool = False) -> list[Judged]:
        """The verdict or the error of each sample in one chunk, which fits in memory."""

    @property
    def heads(self) -> set[str]:
        """The outputs beside sarcasm that it gives."""
        return set()

    @property
    def has_labels(self) -> bool:
        """Whether it remembers a person's labels, which overrule its verdicts on those rows."""
        return False

    def remembers(self, sample: Sample) -> bool:
        """Whether it holds a person's label for `sample`."""
        return False

    def pick(self, sample: Sample) -> Predictor:
        """The one that judges `sample`: itself, unless it is a router."""
        return self

    def giver_of(self, verdict: Prediction, sample: Sample) -> Predictor:
        """The one that gave `verdict`: itself, unless it is made of others."""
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
        language: str | None = None,
    ) -> Prediction:
        """Judge one Sample, or the parts of one, which `Sample` describes.

        Returns:
            The verdict. Each of its `warnings` is also raised as a `DeadpanWarning`.

        Raises:
            InputError: There is nothing that it can judge, or a part is bad or past a limit.
        """
        parts: dict[str, Any] = {"image": image, "tags": tags, "audio": audio, "video": video}
        parts |= {"speaker": speaker, "context": context, "language": language}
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
            A verdict for each, in their order; or a `NoVerdict`, as for a language that it does
            not serve.

        Raises:
            InputError: At the first bad sample.
        """
        for result in self.try_many(samples):
            if isinstance(result, NoVerdictError):
                yield NoVerdict(
                    warnings=(str(result),), reason=result.reason, language=result.language
                )
            elif isinstance(result, InputError):
                raise result
            else:
                yield result

    def try_many(
        self, samples: Iterable[Sample | str] | Any, *, cache: bool = False
    ) -> Iterator[Prediction | InputError]:
        """As `predict_many`, but a sample without a verdict yields its error and the rest go on.

        Args:
            samples: Samples, texts or a data frame.
            cache: Keep frozen features, tags and transcripts on disk, for data that will recur.
        """

        def work(chunk: _Chunk) -> list[Judged]:
            results = iter(self.judge([each for each in chunk if isinstance(each, Sample)], cache))
            return [next(results) if isinstance(each, Sample) else each for each in chunk]

        # A stream is not read ahead, since its next sample may be long in coming.
        chunks = chunked(as_samples(samples), isinstance(samples, Sized))
        if self.is_slow or not isinstance(samples, Sized) or len(samples) <= _MOST_MEDIA:
            for chunk in chunks:
                yield from work(chunk)
            return
        with ThreadPoolExecutor(CHUNKS_AT_ONCE, "deadpan-chunk") as threads:
            under_way: deque[Future[list[Judged]]] = deque()
            for chunk in chunks:
                under_way.append(threads.submit(work, chunk))
                if len(under_way) == CHUNKS_AT_ONCE:
                    yield from under_way.popleft().result()
            for last in under_way:
                yield from last.result()


def chunked(samples: Iterable[Any], at_hand: bool = True) -> Iterator[list[Any]]:
    """A stream's chunks start at one sample and grow, and a slow stream ends one early."""
    chunk: list[Any] = []
    media: set[int] = set()
    size, opened = _MOST_SAMPLES if at_hand else 1, time.monotonic()
    for sample in samples:
        chunk.append(sample)
        media.update(id(m) for name in MEDIA if (m := getattr(sample, name, None)) is not None)
        slow = not at_hand and time.monotonic() - opened > _PATIENCE_SECONDS
        if slow or len(chunk) >= size or len(media) >= _MOST_MEDIA:
            yield chunk
            chunk, media = [], set()
            size, opened = min(size * _GROWTH, _MOST_SAMPLES), time.monotonic()
    if chunk:
        yield chunk


def as_sample(value: Sample | str | None) -> Sample:
    # pandas marks an absent text with NaN, which is the one value unequal to itself.
    absent = isinstance(value, float) and value != value
    return value if isinstance(value, Sample) else Sample(None if absent else value)


def as_samples(values: Iterable[Sample | str] | Any) -> Iterator[Sample | InputError]:
    """Each value as a Sample, or else the reason that it is none."""
    if isinstance(values, str | Sample):
        raise InputError("predict_many takes a list; use predict for one text")
    if not isinstance(values, list | tuple):  # which spares the import
        from deadpan.io.frames import is_frame, try_frame

        if is_frame(values):
            yield from try_frame(values)
            return
    for value in values:
        try:
            yield as_sample(value)
        except InputError as error:
            yield error
