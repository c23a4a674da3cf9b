"""A verdict for each line of a recording, from its words, its sound and the turns before it."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.media.audio import stream_audio
from deadpan.media.cues import Line
from deadpan.media.probe import probe
from deadpan.media.sound_buffer import SoundBuffer
from deadpan.predictor import Predictor
from deadpan.progress import Advance, progress
from deadpan.sample import Prediction, Sample, Turn

CONTEXT_TURNS = 4
_RATE = 22050  # The highest that an encoder reads.
_LONGEST_LINE_SECONDS = 30


@dataclass(frozen=True)
class Verdict:
    """A line, and its prediction or else the reason that it has none."""

    line: Line
    prediction: Prediction | None
    error: str | None = None

    @property
    def sarcastic(self) -> bool:
        return self.prediction is not None and self.prediction.sarcastic

    def to_dict(self) -> dict[str, Any]:
        line = {name: getattr(self.line, name) for name in ("start", "end", "text", "speaker")}
        if self.prediction is None:
            return {**line, "sarcastic": None, "probability": None, "error": self.error}
        return {**line, **self.prediction.to_dict()}


def scan(recording: PathLike, lines: Iterable[Line], detector: Predictor) -> list[Verdict]:
    """Judge `lines`, which are in order of time, in one pass over the recording's sound."""
    info = probe(recording)
    hears = "audio" in detector.modalities
    if hears and not info.has_audio:
        warn(f"{recording} has no sound track; its lines are judged without sound")
    if "video" in detector.modalities:
        warn("scan reads words and sound; this detector's model of the frames is not used")
    buffer = (
        SoundBuffer(stream_audio(recording, _RATE), _RATE) if hears and info.has_audio else None
    )
    context_turns = CONTEXT_TURNS if "context" in detector.modalities else 0
    waiting: deque[Line] = deque()
    verdicts = []
    with progress("Scanning (seconds)", max(round(info.duration), 1)) as advance:
        # The detector reads ahead of its verdicts, so each of the two is half of the work.
        read, judged = _HalfProgress(advance, info.duration), _HalfProgress(advance, info.duration)

        def announced() -> Iterator[Line]:
            for line in lines:
                waiting.append(line)
                read.reach(line.end)
                yield line

        for result in detector.try_many(_samples(announced(), buffer, context_turns)):
            line = waiting.popleft()
            judged.reach(line.end)
            if isinstance(result, InputError):
                verdicts.append(Verdict(line, None, str(result)))
            else:
                verdicts.append(Verdict(line, result))
    _warn_once_each(verdicts, recording, info.duration)
    return verdicts


def _samples(
    lines: Iterable[Line], buffer: SoundBuffer | None, context_turns: int
) -> Iterator[Sample]:
    earlier: deque[Turn] = deque(maxlen=context_turns)
    for line in lines:
        end = min(line.end, line.start + _LONGEST_LINE_SECONDS)
        sound = buffer.span(line.start, end) if buffer else None
        audio = (sound, _RATE) if sound is not None and sound.any() else None
        yield Sample(line.text, audio=audio, speaker=line.speaker, context=list(earlier))
        earlier.append(Turn(line.text, line.speaker))


class _HalfProgress:
    def __init__(self, advance: Advance, duration: float) -> None:
        self._advance, self._duration, self._position = advance, duration, 0.0

    def reach(self, time: float) -> None:
        step = max(min(time, self._duration) - self._position, 0)
        self._position += step
        self._advance(step / 2)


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
