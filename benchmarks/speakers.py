"""How many lines go to the right speaker, in conversations joined from clips of known speakers.

python -m benchmarks.speakers DATA_DIR
"""

import argparse
import csv
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from deadpan.apps.scan.lines import recording_lines
from deadpan.apps.scan.speakers import SpeakerOptions, with_speakers
from deadpan.io.media.audio import load_audio
from deadpan.io.media.cues import Line
from tests.support.media import write_sound

RATE, PAUSE = 16000, 0.3
FEWEST_LINES, MOST_LINES = 4, 15  # of each speaker
CHOSEN_ON = "FRIENDS"
Clips = dict[str, list[tuple[Path, str]]]
sound_of = cache(load_audio)


def clips_of(data: Path, show: str) -> Clips:
    """The clips and words of each named speaker who has enough of them."""
    table, encoding, place = "mustard/mustard++_text.csv", "utf-8", "mustard/audio/{KEY}.mp3"
    if show == "HOUSE":
        table, encoding = "house/extended_dataset.csv", "cp1252"
        place = "house/utterance/{SCENE}.mp4"
    clips: Clips = defaultdict(list)
    with (data / table).open(encoding=encoding, newline="") as file:
        for row in csv.DictReader(file):
            clip, named = data / place.format(**row), row["SPEAKER"][:5] not in ("PERSO", "OTHER")
            if row["SHOW"] == show and row["Sarcasm"] and named and clip.is_file():
                clips[row["SPEAKER"]].append((clip, " ".join(row["SENTENCE"].split())))
    return {speaker: own for speaker, own in clips.items() if len(own) >= FEWEST_LINES}


def conversation(clips: Clips, size: int, seed: int, path: Path) -> list[Line]:
    """Write the sound to `path`. The order is random, so taking turns gives nothing away."""
    random, chosen = np.random.default_rng(seed), []
    for speaker in random.choice(sorted(clips), size, replace=False):
        places = random.permutation(len(clips[speaker]))
        places = places[: random.integers(FEWEST_LINES, MOST_LINES + 1)]
        chosen += [(str(speaker), *clips[speaker][place]) for place in places]
    lines, sounds, start = [], [], 0.0
    for place in random.permutation(len(chosen)):
        speaker, clip, text = chosen[place]
        sound = sound_of(clip, RATE)
        lines.append(Line(start, start + len(sound) / RATE, text, speaker))
        sounds += [sound, np.zeros(round(PAUSE * RATE), np.float32)]
        start = lines[-1].end + PAUSE
    write_sound(path, np.concatenate(sounds), RATE)
    return lines


def cues_of(truth: list[Line], clips_a_cue: int) -> Iterator[Line]:
    for first in range(0, len(truth), clips_a_cue):
        part = truth[first : first + clips_a_cue]
        yield Line(part[0].start, part[-1].end, " ".join(line.text for line in part))


def speaker_heard(line: Line, found: list[Line]) -> str | None:
    """The speaker who is given most of the line's time."""
    shares: dict[str | None, float] = defaultdict(float, {None: 0})
    for other in found:
        shares[other.speaker] += max(min(line.end, other.end) - max(line.start, other.start), 0)
    return max(shares, key=lambda speaker: shares[speaker])


def right_lines(truth: list[Line], found: list[Line]) -> int:
    """Each voice stands for one speaker at most, so the lines of a surplus voice are wrong."""
    heard = [speaker_heard(line, found) for line in truth]
    pairs = list(zip(heard, (line.speaker for line in truth), strict=True))
    speakers, voices = {line.speaker for line in truth}, set(heard) - {None}
    table = np.array([[pairs.count((v, s)) for v in voices] for s in speakers])
    return int(table[linear_sum_assignment(table, maximize=True)].sum())


def measure(clips: Clips, conversations: int, source: str, told: bool, path: Path) -> dict:
    sums: dict[str, float] = defaultdict(float)
    for seed in range(conversations):
        size = min(2 + seed % 3, len(clips))
        truth = conversation(clips, size, seed, path)
        options, began = SpeakerOptions(count=size if told else None), time.process_time()
        if source == "whisper":
            found = list(recording_lines(path, speakers=options))
        else:
            found = with_speakers(path, cues_of(truth, 2 if source == "pairs" else 1), options)
        sums["cpu"] += time.process_time() - began
        sums["seconds"] += truth[-1].end
        sums["lines"] += len(truth)
        sums["right"] += right_lines(truth, found)
        sums["one_voice"] += right_lines(truth, [Line(0, truth[-1].end, "", "all")])
        sums["counted"] += len({line.speaker for line in found} - {None}) == size
        sums["cut_inside"] += sum(
            any(line.start + 0.5 < other.start < line.end - 0.5 for other in found)
            for line in truth
        )
        for first, second in list(pairwise(truth))[::2]:
            if first.speaker != second.speaker:
                sums["changes"] += 1
                sums["found"] += any(abs(each.start - second.start) < 0.7 for each in found)
    return {
        "lines": int(sums["lines"]),
        "right": round(sums["right"] / sums["lines"], 3),
        "right_with_one_voice": round(sums["one_voice"] / sums["lines"], 3),
        "number_right": round(sums["counted"] / conversations, 2),
        "changes_cut": round(sums["found"] / sums["changes"], 2),
        "lines_cut_inside": round(sums["cut_inside"] / sums["lines"], 3),
        "seconds_a_cpu_second": round(sums["seconds"] / sums["cpu"], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mustard/ and house/")
    parser.add_argument("--shows", nargs="+", default=["BBT", "HOUSE", CHOSEN_ON])
    parser.add_argument("--conversations", type=int, default=30)
    parser.add_argument(
        "--lines-from",
        choices=["subtitles", "pairs", "whisper"],
        nargs="+",
        default=["subtitles"],
        help="a cue for each clip, a cue for every two clips, or no subtitles",
    )
    parser.add_argument("--told", choices=["no", "yes"], nargs="+", default=["no", "yes"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for show in arguments.shows:
            clips, path = clips_of(arguments.data, show), Path(folder, "talk.wav")
            for source in arguments.lines_from:
                for told in arguments.told:
                    figures = measure(clips, arguments.conversations, source, told == "yes", path)
                    row = {"show": show, "held_out": show != CHOSEN_ON, "lines_from": source}
                    print(json.dumps(row | {"told_the_number": told} | figures), flush=True)


if __name__ == "__main__":
    main()
