"""Word errors on the `house` clips, and the speed of transcription beside plain faster-whisper.

python -m benchmarks.transcribe DATA_DIR/house
"""

import argparse
import re
import tempfile
import time
from itertools import islice
from pathlib import Path

import jiwer

from deadpan.backends.transcriber import Transcriber
from recipes.figures import write_rows
from tests.support.recording import assemble_recording, utterances


def word_errors(said: list[str], heard: list[str]) -> float:
    def plain(texts: list[str]) -> list[str]:
        return [" ".join(re.findall(r"[\w']+", t.lower().replace("’", "'"))) for t in texts]

    return jiwer.wer(plain(said), plain(heard))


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
    asked = parser.parse_args()
    transcriber, seconds = Transcriber(), 60 * asked.minutes
    clips, said = zip(*islice(utterances(asked.house), asked.clips), strict=True)
    alone, rows = word_errors(list(said), [transcriber.text(clip) for clip in clips]), []
    with tempfile.TemporaryDirectory() as folder:
        video, _, cues = assemble_recording(asked.house, Path(folder, "a.mp4"), seconds, seconds)
        sides = {
            "Ours": lambda: [line.text for line in transcriber.lines(video)],
            "faster-whisper with its default decoding": lambda: plain_faster_whisper(
                transcriber.name, video
            ),
        }
        for side, transcribe in sides.items():
            started, heard = time.perf_counter(), transcribe()
            speed = seconds / (time.perf_counter() - started)
            errors = word_errors([" ".join(text for *_, text in cues)], [" ".join(heard)])
            rows.append([side, f"{speed:.1f}", f"{errors:.1%}"])
    note = (
        f"Both run `{transcriber.name}` in int8, on a recording of {asked.minutes:g} minutes. "
        f"On {len(clips)} of its clips, one at a time, {alone:.0%} of the words are wrong."
    )
    write_rows("transcribe", ["Transcriber", "Times real time", "Word errors"], rows, note)


if __name__ == "__main__":
    main()
