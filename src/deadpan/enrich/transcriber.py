"""Speech to text, for a clip that comes without its words and a recording without subtitles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from deadpan.encoders.audio.speech import DEFAULT_WHISPER, RATE, WINDOW_SECONDS
from deadpan.encoders.base import Runtime
from deadpan.errors import require
from deadpan.media.audio import load_audio, stream_audio
from deadpan.media.cues import Line, whole_sentences
from deadpan.media.sound_buffer import SoundBuffer
from deadpan.sample import AudioSource, MediaFile

if TYPE_CHECKING:
    from deadpan.runtime.whisper import Whisper

_FRAME = RATE // 20
_AUDIBLE_DB = -65
_SPEECH_SWING_DB = 6
_SHORTEST_SPEECH_FRAMES = 3
_LEAD_IN_SECONDS = 0.2
_SMALLEST_STEP_SECONDS = 1.0


class Transcriber:
    """Whisper invents words for silence and for steady noise, so it is never given them."""

    def __init__(
        self, name: str | None = None, runtime: Runtime | None = None, device: str | None = None
    ) -> None:
        """It runs in a detector's `runtime`, or else in one of its own on `device`."""
        self.name, self._runtime, self._device = name or DEFAULT_WHISPER, runtime, device

    def text(self, source: AudioSource) -> str:
        """What is said in a clip; empty if nothing is."""
        sound = load_audio(source, RATE)
        if len(sound) > WINDOW_SECONDS * RATE:
            return " ".join(line.text for line in self._lines([sound]))
        if not _could_be_speech(sound):
            return ""
        segments = self._whisper.decode(sound, timed=False)
        return " ".join(segment.text for segment in segments if _has_words(segment.text))

    def lines(self, path: MediaFile) -> Iterator[Line]:
        """The lines of a recording as they are heard, in constant memory."""
        return whole_sentences(self._lines(stream_audio(path, RATE)))

    @cached_property
    def _whisper(self) -> Whisper:
        runtime = self._runtime
        if runtime is None:
            require("torch", "transformers")
            from deadpan.runtime.torch_runtime import TorchRuntime

            runtime = TorchRuntime(self._device)
        whisper: Whisper = runtime.whisper(self.name)
        return whisper

    def _lines(self, pieces: Iterable[np.ndarray]) -> Iterator[Line]:
        buffer, position = SoundBuffer(pieces, RATE), 0.0
        while (window := buffer.span(position, position + WINDOW_SECONDS)).size:
            if not _could_be_speech(window):
                position += WINDOW_SECONDS
                continue
            # Whisper puts its first line within a second of the window's start, wherever it is.
            if (quiet := _seconds_before_sound(window) - _LEAD_IN_SECONDS) > 0:
                position += quiet
                window = buffer.span(position, position + WINDOW_SECONDS)
            lines, heard = self._read_window(window)
            for line in lines:
                yield Line(
                    round(position + line.start, 2), round(position + line.end, 2), line.text
                )
            position += heard

    def _read_window(self, window: np.ndarray) -> tuple[list[Line], float]:
        """The window's lines, and the seconds that they cover: a line cut short is heard again."""
        heard = length = len(window) / RATE
        segments = self._whisper.decode(window, timed=True)
        if len(segments) > 1 and segments[-1].end is None:
            resume = segments[-1].start
            if _SMALLEST_STEP_SECONDS <= resume < length:
                segments, heard = segments[:-1], resume
        lines = [Line(s.start, min(s.end or length, length), s.text) for s in segments]
        return [
            line
            for line in lines
            if _has_words(line.text)
            and _could_be_speech(window[round(line.start * RATE) : round(line.end * RATE)])
        ], heard


def _levels(sound: np.ndarray) -> np.ndarray:
    frames = sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME)
    return 10 * np.log10(frames.var(axis=1, dtype=np.float64) + 1e-12)


def _could_be_speech(sound: np.ndarray) -> bool:
    """Speech is audible, and its level swings from syllable to syllable."""
    levels = _levels(sound)
    audible = levels[levels > _AUDIBLE_DB]
    if len(audible) < _SHORTEST_SPEECH_FRAMES:
        return False
    # The first and the last frame may be only the edges of a steady sound.
    return bool(np.ptp(audible[1:-1]) > _SPEECH_SWING_DB)


def _seconds_before_sound(window: np.ndarray) -> float:
    levels = _levels(window)
    return (
        int(np.argmax(levels > max(levels.min() + _SPEECH_SWING_DB, _AUDIBLE_DB))) * _FRAME / RATE
    )


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)
