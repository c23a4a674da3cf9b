"""A verdict for each line of a recording, from its words, its sound and the turns before it."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from deadpan.apps.scan.addressees import addressees
from deadpan.apps.score.results import ERROR, PREDICTED, PROBABILITY, WARNING, result_of
from deadpan.data.fingerprint import fingerprint
from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.io.media.audio import stream_audio
from deadpan.io.media.clip_info import media_info
from deadpan.io.media.cues import Line
from deadpan.io.media.sound_buffer import SoundBuffer
from deadpan.prediction import Prediction
from deadpan.predictor import Predictor
from deadpan.progress import progress
from deadpan.sample import Sample, Turn
from deadpan.store.journal import Journal

CONTEXT_TURNS = 4
_RATE = 22050  # The highest that an encoder reads.
_LONGEST_LINE_SECONDS = 30
_LINES_AT_ONCE = 32


@dataclass(frozen=True)
class Verdict:
    """A line, and its prediction or else the reason that it has none. `addressee` is a guess."""

    line: Line
    prediction: Prediction | None
    error: str | None = None
    addressee: str | None = None

    @property
    def sarcastic(self) -> bool:
        return self.prediction is not None and self.prediction.sarcastic

    def to_dict(self) -> dict[str, Any]:
        line = {name: getattr(self.line, name) for name in ("start", "end", "text", "speaker")}
        line |= {"speaker_by_voice": self.line.by_voice, "addressee": self.addressee}
        unjudged = {"sarcastic": None, "probability": None, "error": self.error}
        return line | (self.prediction.to_dict() if self.prediction else unjudged) | self.cells()

    def cells(self) -> dict[str, Any]:
        """The verdict in the columns of `score`, which `summarise` reads."""
        if self.prediction is None:
            return {PROBABILITY: None, PREDICTED: None, ERROR: self.error}
        result = result_of(self.prediction)
        return {**result.cells, WARNING: "; ".join(result.warnings) or None}


def scan(recording: PathLike, lines: Iterable[Line], detector: Predictor) -> list[Verdict]:
    """Judge `lines`, which are in order of time, in one pass over the sound. It resumes."""
    info = media_info(recording)
    hears = "audio" in detector.modalities
    if hears and not info.has_audio:
        warn(f"{recording} has no sound track; its lines are judged without sound")
    if "video" in detector.modalities:
        warn("scan reads words and sound; this detector's model of the frames is not used")
    buffer = (
        SoundBuffer(stream_audio(recording, _RATE), _RATE) if hears and info.has_audio else None
    )
    context_turns = CONTEXT_TURNS if "context" in detector.modalities else 0
    journal = Journal(["verdicts", str(recording), detector.fingerprint], "scanning")
    verdicts: list[Verdict] = []
    with progress("Scanning (seconds)", max(round(info.duration), 1)) as advance:
        pairs, reached = _samples(lines, buffer, context_turns), 0.0
        while batch := list(islice(pairs, _LINES_AT_ONCE)):
            verdicts += _judge(batch, detector, journal)
            step = max(min(batch[-1][0].end, info.duration) - reached, 0)
            reached += step
            advance(step)
    journal.discard()
    _warn_once_each(verdicts, recording, info.duration)
    guesses = addressees([verdict.line for verdict in verdicts])
    return [replace(each, addressee=to) for each, to in zip(verdicts, guesses, strict=True)]


def _judge(
    batch: list[tuple[Line, Sample]], detector: Predictor, journal: Journal
) -> list[Verdict]:
    """A batch that a killed scan had finished is known by its lines and their sound."""
    lines, samples = zip(*batch, strict=True)
    key = fingerprint(samples, {"audio"})
    if (rows := journal.recall(key)) is None:
        results = detector.judge(samples)
        rows = [str(each) if isinstance(each, InputError) else vars(each) for each in results]
        journal.record(key, rows)
    return [
        Verdict(line, None, row) if isinstance(row, str) else Verdict(line, _prediction(row))
        for line, row in zip(lines, rows, strict=True)
    ]


def _prediction(fields: dict[str, Any]) -> Prediction:
    restored: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
    return Prediction(**restored)


def _samples(
    lines: Iterable[Line], buffer: SoundBuffer | None, context_turns: int
) -> Iterator[tuple[Line, Sample]]:
    earlier: deque[Turn] = deque(maxlen=context_turns)
    for line in lines:
        end = min(line.end, line.start + _LONGEST_LINE_SECONDS)
        sound = buffer.span(line.start, end) if buffer else None
        audio = (sound, _RATE) if sound is not None and sound.any() else None
        yield line, Sample(line.text, audio=audio, speaker=line.speaker, context=list(earlier))
        earlier.append(Turn(line.text, line.speaker))


def _warn_once_each(verdicts: list[Verdict], recording: PathLike, duration: float) -> None:
    counts: Counter[str] = Counter()
    for verdict in verdicts:
        counts.update(verdict.prediction.warnings if verdict.prediction else [str(verdict.error)])
        if verdict.line.start >= duration:
            counts[f"after the end of {recording}; check that the subtitles belong to it"] += 1
    for message, count in counts.items():
        warn(f"{count} of {len(verdicts)} lines: {message}")
    if not verdicts:
        warn(f"no spoken lines were found in {recording}")
