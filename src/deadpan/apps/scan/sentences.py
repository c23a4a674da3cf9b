"""The sentences of each line, with their times and how each one's voice sounds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise

import numpy as np

from deadpan.backends.voice_encoder import VoiceEncoder
from deadpan.backends.whisper import SPEECH_FRAME, SPEECH_PROBABILITY, speech_probabilities
from deadpan.encoders.audio.speech import RATE
from deadpan.files import PathLike
from deadpan.io.media.audio import stream_audio
from deadpan.io.media.cues import Line
from deadpan.io.media.sound_buffer import SoundBuffer
from deadpan.io.prose import BETWEEN_SENTENCES
from deadpan.progress import progress

_AT_ONCE = 32
_LONGEST_LINE, _SHORTEST_SENTENCE, _SHORTEST_SPEECH = 60, 0.6, 0.1  # seconds
_MARGIN_FRAMES = 5  # of sound kept on each side of speech
_FRAME_SECONDS = SPEECH_FRAME / RATE
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Dr|Mrs?|Ms|Prof|St)\.$")


@dataclass(frozen=True)
class Sentence:
    line: int  # the place of the line that it is part of
    said: Line
    seconds: float  # of speech
    voice: np.ndarray | None = None


def hear_sentences(recording: PathLike, lines: Sequence[Line]) -> list[Sentence]:
    """In one pass over the sound. A sentence in which no speech is heard has no voice."""
    encoder = cache(VoiceEncoder)  # not fetched for a recording without speech
    heard: list[Sentence] = []
    pairs = _with_speech(recording, lines)
    while batch := list(islice(pairs, _AT_ONCE)):
        sounds = [sound for _, sound in batch if sound.size]
        voices = iter(encoder().embed(sounds) if sounds else ())
        heard += [
            replace(each, voice=next(voices)) if sound.size else each for each, sound in batch
        ]
    return heard


def _with_speech(
    recording: PathLike, lines: Sequence[Line]
) -> Iterator[tuple[Sentence, np.ndarray]]:
    buffer = SoundBuffer(stream_audio(recording, RATE), RATE)
    with progress("Telling voices apart (lines)", len(lines)) as advance:
        for place, line in enumerate(lines):
            sound = buffer.span(line.start, min(line.end, line.start + _LONGEST_LINE))
            frames = sound[: len(sound) - len(sound) % SPEECH_FRAME].reshape(-1, SPEECH_FRAME)
            speech = speech_probabilities(frames)
            for said, part in _sentences(line, speech):
                kept = frames[part][_around_speech(speech[part])].ravel()
                yield Sentence(place, said, len(kept) / RATE), kept
            advance(1)


def _around_speech(speech: np.ndarray) -> np.ndarray:
    """Which frames to hear: a subtitle also spans pauses, music and laughter."""
    spoken = speech > SPEECH_PROBABILITY
    if spoken.sum() * _FRAME_SECONDS < _SHORTEST_SPEECH:
        return np.zeros_like(spoken)
    near = np.convolve(spoken, np.ones(2 * _MARGIN_FRAMES + 1))
    return near[_MARGIN_FRAMES:-_MARGIN_FRAMES] > 0


def _sentences(line: Line, speech: np.ndarray) -> Iterator[tuple[Line, slice]]:
    """Sentences share the speech by their length, and part at the nearest pause."""
    spoken = np.cumsum(speech > SPEECH_PROBABILITY) * _FRAME_SECONDS
    edges = [(0, 0, line.start)]  # a character, a frame and a time
    whole = line.speaker or not speech.size or line.end - line.start > _LONGEST_LINE
    for gap in () if whole else BETWEEN_SENTENCES.finditer(line.text):
        before, after = line.text[: gap.start()], line.text[gap.end() :]
        expected = spoken[-1] * len(before) / len(line.text)
        frame = int(np.argmin(speech + np.abs(spoken - expected)))
        shortest = min(spoken[frame] - spoken[edges[-1][1]], spoken[-1] - spoken[frame])
        goes_on = after[:1].islower() or _ABBREVIATION.search(before)
        if shortest >= _SHORTEST_SENTENCE and not goes_on:
            edges.append((gap.end(), frame, round(line.start + frame * _FRAME_SECONDS, 3)))
    edges.append((len(line.text), len(speech), line.end))
    for (first, first_frame, start), (last, last_frame, end) in pairwise(edges):
        said = replace(line, start=start, end=end, text=line.text[first:last].strip())
        yield said, slice(first_frame, last_frame)
