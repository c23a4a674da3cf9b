"""Speed and peak memory of `deadpan scan` on a video assembled from the `house` clips.

python -m benchmarks.scan DATA_DIR/house --minutes 6 60
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from recipes.figures import write_rows
from tests.support.recording import assemble_recording


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("house", type=Path, help="the folder of the house clips")
    parser.add_argument("--minutes", type=float, nargs="+", default=[6, 60])
    sources = ["subtitles", "whisper"]
    parser.add_argument("--lines-from", choices=sources, nargs="+", default=sources)
    parser.add_argument("--model", default="dialogue")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for minutes in arguments.minutes:
            video, subtitles, _ = assemble_recording(
                arguments.house, Path(folder, "recording.mp4"), minutes * 60
            )
            for source in arguments.lines_from:
                command = ["scan", str(video), "--model", arguments.model]
                command += ["--subtitles", str(subtitles)] if source == "subtitles" else []
                done = measure("-m", "deadpan", *command, "--json")
                speed = minutes * 60 / done.seconds
                rows.append([f"{minutes:g}", source, f"{speed:.1f}", f"{done.peak_mb:,} MB"])
    write_rows("scan", ["Minutes", "Lines from", "Times real time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
