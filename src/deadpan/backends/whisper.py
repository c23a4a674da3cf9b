"""Speech to text by faster-whisper, and finding speech by the Silero network that it ships."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any
from weakref import WeakMethod

import numpy as np

from deadpan.backends.providers import core_count
from deadpan.encoders.audio.speech import RATE, WINDOW_SECONDS
from deadpan.errors import InputError, require
from deadpan.io.media.cues import Line

Spans = list[dict[str, int]]  # the `start` and `end` of each, in samples

# A few seconds of English are often taken for another language, but rarely with such confidence.
_FOREIGN_PROBABILITY = 0.9
SPEECH_PROBABILITY = 0.25  # Silero's own 0.5 drops soft words, and 0.15 takes hiss and tunes
SPEECH_FRAME = 512  # samples
_SHORTEST_SPEECH_MS, _SHORTEST_PAUSE_MS, _MARGIN_MS = 250, 2000, 550
_STRETCH_SECONDS, _LONGEST_SPAN_SECONDS = 8, 5
_LOOPING_COMPRESSION = 2.4  # Whisper's own sign that a window repeats itself
_SAMPLES_A_FRAME, _SHORTEST_HALF_SECONDS = 160, 4
_LOOP = re.compile(r"(\b\w.{0,80}?\W+)\1{5,}")


def find_speech(sound: np.ndarray) -> Spans:
    """Silero starts afresh on each stretch: its state drifts, until it misses whole lines."""
    spans: Spans = []
    first, length = 0, _STRETCH_SECONDS * RATE
    while True:
        found = [
            {edge: first + place for edge, place in span.items()}
            for span in _speech_in_stretch(sound[first : first + length])
        ]
        if first + length >= len(sound):
            return spans + found
        # The last second is heard again, and so is any span that reaches into it.
        again = first + length - RATE
        spans += [span for span in found if span["end"] <= again]
        first = min([again, *(span["start"] for span in found if span["end"] > again)])


def speech_probabilities(frames: np.ndarray) -> np.ndarray:
    """One for each row of `SPEECH_FRAME` samples. Here too Silero starts afresh on each stretch."""
    length = _STRETCH_SECONDS * RATE // SPEECH_FRAME
    stretches = (frames[first : first + length] for first in range(0, len(frames), length))
    found = (_silero().get_vad_model()(stretch.flatten()).ravel() for stretch in stretches)
    return np.concatenate([np.zeros(0), *found])


def _silero() -> Any:
    require("faster_whisper")
    import onnxruntime
    from faster_whisper import vad

    onnxruntime.disable_telemetry_events()
    return vad


def _speech_in_stretch(sound: np.ndarray) -> Spans:
    options = _silero().VadOptions(
        threshold=SPEECH_PROBABILITY,
        min_speech_duration_ms=_SHORTEST_SPEECH_MS,
        min_silence_duration_ms=_SHORTEST_PAUSE_MS,
        speech_pad_ms=_MARGIN_MS,
        max_speech_duration_s=_LONGEST_SPAN_SECONDS,
    )
    spans: Spans = _silero().get_speech_timestamps(sound, options, RATE)
    return spans


class Whisper:
    def __init__(self, name: str, device: str | None, workers: int = 1) -> None:
        """`workers` threads may call it at once, and share the cores."""
        require("faster_whisper")
        import ctranslate2
        from faster_whisper import WhisperModel

        from deadpan.backends.whisper_files import converted

        kind, _, index = (device or "").partition(":")
        on_gpu = kind == "cuda"
        if on_gpu and not ctranslate2.get_cuda_device_count():
            raise InputError(
                f"Whisper finds no {device} here; use cpu, or see docs/how-to/install.md"
            )
        self._model = WhisperModel(
            str(converted(name)),
            device="cuda" if on_gpu else "cpu",
            device_index=int(index or 0) if on_gpu else 0,
            compute_type="auto",
            cpu_threads=max(1, core_count() // workers),
            num_workers=workers,
        )
        # The first window tells the language, and is then transcribed: once is enough to encode it.
        self._model.encode = _remembering(self._model.encode, 2 * workers)

    def hear(self, sound: np.ndarray, spans: Spans, timed: bool = True) -> Iterator[Line]:
        """What is said in the `spans` of a sound. The pauses between them are never heard."""
        from faster_whisper.vad import SpeechTimestampsMap

        speech = np.concatenate([sound[span["start"] : span["end"]] for span in spans])
        transcribe = partial(
            self._model.transcribe,
            language=self._language(speech),
            beam_size=2,
            temperature=0,  # so that the same sound gives the same words
            condition_on_previous_text=False,  # or one window's loop runs on into the next
            without_timestamps=not timed,
        )
        clock, last = SpeechTimestampsMap(spans, RATE), ""
        for start, end, segment in _past_loops(transcribe, speech):
            text = without_loops(segment.text.strip())
            repeats = _words(text) <= _words(last)
            if not _words(text) or end <= start or (repeats and _loops(segment)):
                continue
            # Over laughter or noise Whisper says its last line again, or makes one up.
            its_sound = speech[round(start * RATE) : round(end * RATE)]
            if (repeats or _loops(segment)) and not _is_heard_alone(transcribe, its_sound, text):
                continue
            yield Line(*_in_recording(clock, start, end), last := text)

    def _language(self, speech: np.ndarray) -> str:
        if not self._model.model.is_multilingual:
            return "en"
        frames = self._model.feature_extractor(speech)[:, :-1]  # those that `transcribe` takes
        language, probability, _ = self._model.detect_language(features=frames)
        return language if probability >= _FOREIGN_PROBABILITY else "en"


def _past_loops(
    transcribe: Callable[[np.ndarray], tuple[Iterable[Any], Any]], speech: np.ndarray
) -> Iterator[tuple[float, float, Any]]:
    """Each segment, after its start and end in `speech`.

    A loop stands in place of all that its window says, and sampling does not always end it. So
    the window's first half is heard alone, and the next window starts from there.
    """

    def heard(first: int, last: int) -> Iterator[tuple[float, float, Any]]:
        for segment in transcribe(speech[first:last])[0]:
            start, end = (min(first / RATE + t, last / RATE) for t in (segment.start, segment.end))
            yield start, end, segment

    first = 0
    while True:
        for start, end, segment in heard(first, len(speech)):
            window = first + segment.seek * _SAMPLES_A_FRAME
            half = min(len(speech) - window, WINDOW_SECONDS * RATE) // 2
            if _loops(segment) and half >= _SHORTEST_HALF_SECONDS * RATE:
                yield from heard(window, first := window + half)
                break
            yield start, end, segment
        else:
            return


def _is_heard_alone(
    transcribe: Callable[[np.ndarray], tuple[Iterable[Any], Any]], sound: np.ndarray, text: str
) -> bool:
    heard = _words(" ".join(segment.text for segment in transcribe(sound)[0]))
    return 2 * len(heard & _words(text)) >= len(_words(text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _loops(segment: Any) -> bool:
    return bool(segment.compression_ratio > _LOOPING_COMPRESSION)


def _remembering(encode: Callable[[np.ndarray], Any], count: int) -> Callable[[np.ndarray], Any]:
    weakly: Any = WeakMethod(encode)  # or the model would hold itself, and stay in memory

    @lru_cache(maxsize=count)
    def encoded(values: bytes, bands: int) -> Any:
        return weakly()(np.frombuffer(values, np.float32).reshape(bands, -1).copy())

    return lambda frames: encoded(frames.astype(np.float32).tobytes(), len(frames))


def _in_recording(clock: Any, start: float, end: float) -> tuple[float, float]:
    """A time within a span's margin counts to the side where the line's words are."""
    slack = min(2 * _MARGIN_MS / 1000, (end - start) / 2)
    first, last = clock.get_chunk_index(start + slack), clock.get_chunk_index(end - slack)
    return clock.get_original_time(start, first), clock.get_original_time(end, last)


def without_loops(text: str) -> str:
    """A phrase that is said six times running, or more, is kept once."""
    return _LOOP.sub(r"\1", f"{text} ").strip()


open_whisper = lru_cache(maxsize=1)(Whisper)
