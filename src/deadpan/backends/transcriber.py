"""Speech to text, for a clip that comes without its words and a recording without subtitles."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache, partial

import numpy as np

from deadpan.backends.providers import core_count
from deadpan.backends.whisper import Spans, Whisper, find_speech, open_whisper
from deadpan.encoders.audio.speech import DEFAULT_WHISPER, RATE, WINDOW_SECONDS
from deadpan.io.media.audio import load_audio, stream_audio
from deadpan.io.media.clip_info import media_info
from deadpan.io.media.cues import Line, whole_sentences
from deadpan.io.media.sound_buffer import SoundBuffer
from deadpan.io.media.source import source_name
from deadpan.progress import progress
from deadpan.sample import AudioSource, MediaFile
from deadpan.store.journal import Journal

_BLOCK_SECONDS = 180
# Whisper's decoder hardly gains from a second core, and each worker takes some 200 MB.
_MOST_WORKERS = 2


class Transcriber:
    """Whisper invents words for silence, noise and music, so it is given only speech."""

    def __init__(self, name: str | None = None, device: str | None = None) -> None:
        self.name, self._device = name or DEFAULT_WHISPER, device

    def text(self, source: AudioSource) -> str:
        """What is said in a clip; empty if nothing is."""
        sound = load_audio(source, RATE)
        if not (spans := find_speech(sound)):
            return ""
        if not (timed := len(sound) > WINDOW_SECONDS * RATE):  # all of it, lest a soft word be cut
            spans = [{"start": 0, "end": len(sound)}]
        return " ".join(
            line.text for line in open_whisper(self.name, self._device).hear(sound, spans, timed)
        )

    def lines(
        self, path: MediaFile, revise: Callable[[list[Line]], list[Line]] = list
    ) -> Iterator[Line]:
        """The lines of a recording, after `revise`. It resumes, until the last has been taken.

        All of it is heard before the first comes, and Whisper is closed, so that its memory is
        free for whatever takes the lines.
        """
        journal = Journal(["transcript", self.name, source_name(path)], "scanning")
        heard = _Hearing(path, journal, self.name, self._device).lines()
        yield from whole_sentences(revise(heard))
        journal.discard()


class _Hearing:
    """A recording, block by block. Each is kept as the samples that it covered, then its lines."""

    def __init__(self, path: MediaFile, journal: Journal, name: str, device: str | None) -> None:
        self._sound, self._journal = SoundBuffer(stream_audio(path, RATE), RATE), journal
        self._seconds = max(media_info(path).duration, 1)
        self._workers = min(_MOST_WORKERS, core_count()) if self._seconds > _BLOCK_SECONDS else 1
        self._whisper = cache(partial(Whisper, name, device, self._workers))
        self._blocks: dict[int, list] = {}
        self._stopped = threading.Event()

    def lines(self) -> list[Line]:
        with ThreadPoolExecutor(self._workers, "deadpan-whisper") as pool:
            try:
                running: set[Future] = set()
                with closing(self._jobs()) as jobs:
                    for job in jobs:
                        running = _fewer_than(self._workers, running) | {pool.submit(job)}
                _fewer_than(1, running)
            finally:
                self._stopped.set()  # or Ctrl+C would wait for the blocks in hand
        return [
            Line(round(first / RATE + start, 2), round(first / RATE + end, 2), text)
            for first, (_, *lines) in self._blocks.items()
            for start, end, text in lines
        ]

    def _jobs(self) -> Generator[Callable[[], None], None, None]:
        """One for each block that has speech and is not in the journal."""
        first = 0
        with progress("Transcribing (seconds)", round(self._seconds)) as advance:
            while (block := self._sound.span(first / RATE, first / RATE + _BLOCK_SECONDS)).size:
                key = f"{first}-{hashlib.sha256(block.data).hexdigest()[:32]}"
                if (heard := self._journal.recall(key)) is None:
                    covered, spans = _whole_speech(block)
                    heard = [covered]
                    if spans:
                        yield partial(self._hear, self._whisper().hear(block, spans), heard, key)
                self._blocks[first] = heard
                advance(heard[0] / RATE)
                first += heard[0]

    def _hear(self, lines: Iterator[Line], heard: list, key: str) -> None:
        for line in lines:
            if self._stopped.is_set():
                return
            heard.append((line.start, line.end, line.text))
        self._journal.record(key, heard)


def _whole_speech(block: np.ndarray) -> tuple[int, Spans]:
    """The samples to cover, and the speech in them. Speech that is cut off waits."""
    spans = find_speech(block)
    if len(block) == _BLOCK_SECONDS * RATE and spans and spans[-1]["end"] >= len(block):
        return spans[-1]["start"], spans[:-1]
    return len(block), spans


def _fewer_than(count: int, running: set[Future]) -> set[Future]:
    """Wait until fewer are running. One that failed raises its error."""
    while len(running) >= count:
        done, running = wait(running, return_when=FIRST_COMPLETED)
        for future in done:
            future.result()
    return running
