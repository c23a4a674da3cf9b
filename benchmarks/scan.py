"""Speed and peak memory of `deadpan scan` on a video assembled from the `house` clips.

python -m benchmarks.scan ../shared/data/house --minutes 6 60
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from tests.support.recording import assemble_recording


def scan(arguments: list[str], minutes: float) -> dict[str, float]:
    """One whole command, start-up included."""
    seconds, peak, output, cpu_seconds = measure("-m", "deadpan", *arguments, "--json")
    return {
        "lines": len(json.loads(output)),
        "seconds": seconds,
        "times_real_time": round(minutes * 60 / seconds, 1),
        "seconds_a_cpu_second": round(minutes * 60 / cpu_seconds, 1),
        "peak_mb": peak,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("house", type=Path, help="the folder of the house clips")
    parser.add_argument("--minutes", type=float, nargs="+", default=[6, 60])
    sources = ["subtitles", "whisper"]
    parser.add_argument("--lines-from", choices=sources, nargs="+", default=sources)
    parser.add_argument("--model", default="dialogue")
    arguments = parser.parse_args()

    first_peaks: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        for minutes in arguments.minutes:
            video, subtitles, _ = assemble_recording(
                arguments.house, Path(folder, "recording.mp4"), minutes * 60
            )
            for source in arguments.lines_from:
                command = ["scan", str(video), "--model", arguments.model]
                command += ["--subtitles", str(subtitles)] if source == "subtitles" else []
                figures = scan(command, minutes)
                first_peak = first_peaks.setdefault(source, figures["peak_mb"])
                figures["peak_against_first"] = round(figures["peak_mb"] / first_peak, 2)
                print(json.dumps({"minutes": minutes, "lines_from": source, **figures}), flush=True)


if __name__ == "__main__":
    main()
