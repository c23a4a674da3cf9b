"""Word errors on the `house` clips, and the speed of transcription beside plain faster-whisper.

python -m benchmarks.transcribe ../shared/data/house
"""

import argparse
import json
import re
import tempfile
import time
from itertools import islice
from pathlib import Path

import jiwer

from deadpan.backends.transcriber import Transcriber
from tests.support.recording import assemble_recording, utterances


def word_errors(said: list[str], heard: list[str]) -> float:
    def plain(texts: list[str]) -> list[str]:
        return [" ".join(re.findall(r"[\w']+", t.lower().replace("’", "'"))) for t in texts]

    return round(jiwer.wer(plain(said), plain(heard)), 3)


def plain_faster_whisper(name: str, recording: Path) -> list[str]:
    """As its README has it, on a CPU."""
    from faster_whisper import WhisperModel

    from deadpan.backends.providers import core_count
    from deadpan.backends.whisper_files import converted

    model = WhisperModel(str(converted(name)), "cpu", compute_type="int8", cpu_threads=core_count())
    return [segment.text for segment in model.transcribe(str(recording))[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("house", type=Path)
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--sides", nargs="+", choices=["ours", "plain"], default=["ours", "plain"])
    asked = parser.parse_args()
    transcriber, seconds = Transcriber(), 60 * asked.minutes
    clips, said = zip(*islice(utterances(asked.house), asked.clips), strict=True)
    heard = [transcriber.text(clip) for clip in clips]
    print(json.dumps({"clips": len(clips), "word_errors": word_errors(list(said), heard)}))
    with tempfile.TemporaryDirectory() as folder:
        video, _, cues = assemble_recording(asked.house, Path(folder, "a.mp4"), seconds, seconds)
        sides = {
            "ours": lambda: [line.text for line in transcriber.lines(video)],
            "plain": lambda: plain_faster_whisper(transcriber.name, video),
        }
        for side in asked.sides:
            started, heard = time.perf_counter(), sides[side]()
            speed = round(seconds / (time.perf_counter() - started), 1)
            errors = word_errors([" ".join(text for *_, text in cues)], [" ".join(heard)])
            print(json.dumps({"side": side, "times_real_time": speed, "word_errors": errors}))


if __name__ == "__main__":
    main()
