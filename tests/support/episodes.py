"""Episodes assembled from the `house` clips, with real laughter from `untrimmed` spliced in."""

import csv
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from deadpan.io.media.audio import load_audio
from tests.support.media import write_subtitles

# Model-labelled from spectrograms: the seconds in which only laughter is heard. The last
# recording holds its utterance twice, so there are three distinct laughs.
LAUGHS = {
    "1_5953_u.mp3": [(0.0, 0.45)],
    "1_5964_u.mp3": [(3.25, 4.0)],
    "1_60_u.mp3": [(3.5, 4.05), (7.55, 8.1)],
}
RATE, FPS, SIZE = 48000, 30, (512, 288)
_SAMPLES_A_FRAME = RATE // FPS


@dataclass(frozen=True)
class Spoken:
    clip: Path
    speaker: str
    text: str
    label: int


@dataclass(frozen=True)
class Placed:
    line: Spoken
    start: float
    end: float
    laugh: tuple[float, float] | None


def house_lines(data):
    with (data / "house/extended_dataset.csv").open(encoding="cp1252", newline="") as table:
        rows = [
            (data / f"house/utterance/{row['SCENE']}.mp4", row) for row in csv.DictReader(table)
        ]
    return [
        Spoken(clip, row["SPEAKER"].strip(), row["SENTENCE"].strip(), int(row["Sarcasm"]))
        for clip, row in rows
        if row["Sarcasm"] and clip.is_file()
    ]


def real_laughs(data, rate):
    return [
        load_audio(data / "untrimmed" / name, rate)[int(start * rate) : int(end * rate)]
        for name, [(start, end), *_] in LAUGHS.items()
    ]


def lengthened(laugh, seconds, rate):
    """The laugh played to and fro, dying away over its last third."""
    sound = np.resize(np.concatenate([laugh, laugh[::-1]]), int(seconds * rate))
    return sound * np.minimum(1, np.linspace(3, 0, len(sound)), dtype=np.float32)


def as_loud_as(laugh, speech, decibels=0.0):
    return laugh * np.float32(10 ** (decibels / 20) * speech.std() / laugh.std())


def assemble_episode(data, path, lines, laugh_every=1, seconds=None):
    """Write `path` at 288p, and an .srt beside it whose subtitles linger over each laugh.

    With `seconds`, the lines repeat until the episode is that long.
    """
    laughs, placed, frames = cycle(real_laughs(data, RATE)), [], 0
    with av.open(str(path), "w") as episode:
        video = episode.add_stream("libx264", FPS, {"preset": "ultrafast"})
        video.width, video.height = SIZE
        audio = episode.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="mono")
        for number, line in enumerate(cycle(lines) if seconds else lines, 1):
            speech = load_audio(line.clip, RATE)
            start = frames / FPS
            end, laugh, after = start + len(speech) / RATE, None, np.zeros(RATE // 3, np.float32)
            if laugh_every and number % laugh_every == 0:
                laughter = as_loud_as(lengthened(next(laughs), 1.5, RATE), speech, 3)
                laugh, after = (end, end + 1.5), np.concatenate([laughter, after])
            placed.append(Placed(line, start, end, laugh))
            sound = np.concatenate([speech, after])
            sound = sound[: len(sound) // _SAMPLES_A_FRAME * _SAMPLES_A_FRAME]
            pieces = sound.reshape(-1, 1, _SAMPLES_A_FRAME)
            for samples, picture in zip(
                pieces, islice(_pictures(line.clip), len(pieces)), strict=True
            ):
                picture.pts, picture.time_base, picture.pict_type = frames, Fraction(1, FPS), 0
                frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
                frame.sample_rate, frame.pts = RATE, frames * _SAMPLES_A_FRAME
                episode.mux([*video.encode(picture), *audio.encode(frame)])
                frames += 1
            if seconds and frames / FPS >= seconds:
                break
        episode.mux([*video.encode(None), *audio.encode(None)])
    cues = [
        (each.start, each.end + bool(each.laugh), f"{each.line.speaker}: {each.line.text}")
        for each in placed
    ]
    write_subtitles(Path(path).with_suffix(".srt"), cues)
    return placed


def _pictures(clip):
    """The clip's frames, and then its last one for ever."""
    with av.open(str(clip)) as container:
        for frame in container.decode(video=0):
            yield (picture := frame.reformat(*SIZE))
    while True:
        yield picture
