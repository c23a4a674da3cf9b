"""Speech to text, for a clip that comes without its words and a recording without subtitles."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

import numpy as np

from deadpan.encoders.audio.speech import DEFAULT_WHISPER, RATE, WINDOW_SECONDS
from deadpan.encoders.base import Runtime
from deadpan.journal import Journal
from deadpan.media.audio import load_audio, stream_audio
from deadpan.media.cues import Line, whole_sentences
from deadpan.media.sound_buffer import SoundBuffer
from deadpan.media.source import source_name
from deadpan.runtime.whisper import Whisper, find_speech, open_whisper
from deadpan.sample import AudioSource, MediaFile

_BLOCK_SECONDS = 180


class Transcriber:
    """Whisper invents words for silence, noise and music, so it is given only speech."""

    def __init__(
        self, name: str | None = None, runtime: Runtime | None = None, device: str | None = None
    ) -> None:
        """It runs on the device of a detector's `runtime`, or else on `device`."""
        self.name, self._runtime, self._device = name or DEFAULT_WHISPER, runtime, device

    def text(self, source: AudioSource) -> str:
        """What is said in a clip; empty if nothing is."""
        sound = load_audio(source, RATE)
        if not (spans := find_speech(sound)):
            return ""
        if not (timed := len(sound) > WINDOW_SECONDS * RATE):  # all of it, lest a soft word be cut
            spans = [{"start": 0, "end": len(sound)}]
        return " ".join(line.text for line in self._whisper.hear(sound, spans, timed))

    def lines(self, path: MediaFile) -> Iterator[Line]:
        """The lines of a recording as they are heard, in constant memory. It resumes."""
        return whole_sentences(self._lines(path))

    @property
    def _whisper(self) -> Whisper:
        if self._runtime is None:
            return open_whisper(self.name, self._device)
        whisper: Whisper = self._runtime.whisper(self.name)
        return whisper

    def _lines(self, path: MediaFile) -> Iterator[Line]:
        journal = Journal(["transcript", self.name, source_name(path)], "scanning")
        buffer, position = SoundBuffer(stream_audio(path, RATE), RATE), 0
        while (block := buffer.span(position / RATE, position / RATE + _BLOCK_SECONDS)).size:
            key = f"{position}-{hashlib.sha256(block.data).hexdigest()[:32]}"
            if (heard := journal.recall(key)) is None:
                journal.record(key, heard := self._hear(block))
            covered, *lines = heard
            for *times, text in lines:
                start, end = (round(position / RATE + time, 2) for time in times)
                yield Line(start, end, text)
            position += covered
        journal.discard()

    def _hear(self, block: np.ndarray) -> list:
        """The samples that were covered, and then the lines. Speech that is cut off waits."""
        spans, covered = find_speech(block), len(block)
        if len(block) == _BLOCK_SECONDS * RATE and spans and spans[-1]["end"] >= len(block):
            covered = spans.pop()["start"]
        lines = self._whisper.hear(block, spans) if spans else []
        return [covered, *((line.start, line.end, line.text) for line in lines)]
