"""Bulk scoring through the command: growth of time and memory, and a cluster that loses a worker.

python -m benchmarks.bulk ../shared/data --model DIR
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.processes import measure
from benchmarks.texts import distinct_texts
from deadpan.apps.score.shards import SHARD_WEIGHT
from deadpan.io.tables import write_table


def make_table(path: Path, texts: list[str], rows: int) -> Path:
    """Real posts, each with a word of another added, so that hardly any is a repeat."""
    draw = random.Random(0)
    posts = (
        {
            "id": 10**17 + row,
            "text": f"{draw.choice(texts)} {draw.choice(draw.choice(texts).split())}",
        }
        for row in range(rows)
    )
    write_table(path, ["id", "text"], posts)
    return path


def start(table: Path, output: Path, *flags: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "deadpan", "score", str(table), "-o", str(output), *flags]
    return subprocess.Popen(command, env={**os.environ, "DEADPAN_CACHE": f"{output}.cache"})


def score(table: Path, output: Path, *flags: str) -> dict[str, float]:
    seconds, peak, *_ = measure("-m", "deadpan", "score", table, "-o", output, *flags)
    return {"seconds": seconds, "peak_mb": peak}


def cluster_run(
    table: Path, rows: int, expected: Path, model: str, kill: bool
) -> dict[str, object]:
    output = table.with_name(f"cluster-{kill}.csv")
    started = time.perf_counter()
    job = start(table, output, "--model", model, "--cluster", "local", "--workers", "2")
    killed_after = None
    while kill and killed_after is None and job.poll() is None:
        finished = len(list(Path(f"{output}.cache").rglob("[!.]*.json"))) * SHARD_WEIGHT
        if finished >= rows / 2:
            workers = psutil.Process(job.pid).children()
            max(workers, key=lambda worker: worker.memory_info().rss).kill()
            killed_after = finished
        time.sleep(0.05)
    if job.wait():
        sys.exit("scoring on the cluster failed")
    pairs = zip(probabilities(output), probabilities(expected), strict=True)
    return {
        "seconds": round(time.perf_counter() - started, 2),
        "worker_killed_after_rows": killed_after,
        "same_bytes": output.read_bytes() == expected.read_bytes(),
        "largest_difference": max(abs(ours - theirs) for ours, theirs in pairs),
    }


def probabilities(path: Path) -> list[float]:
    with path.open(encoding="utf-8", newline="") as file:
        return [float(row["sarcasm_probability"]) for row in csv.DictReader(file)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="post")
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=10_000, help="the large table has ten times")
    parser.add_argument("--only", choices=["growth", "cluster"])
    options = parser.parse_args()
    texts = distinct_texts(options.data, 15_000)
    with tempfile.TemporaryDirectory() as scratch:
        folder, flags = Path(scratch), ("--model", options.model)
        small = make_table(folder / "small.csv", texts, options.rows)
        expected = folder / "small-scored.csv"
        first = score(small, expected, *flags)
        figures: dict[str, object] = {"rows": options.rows, "small": first}
        if options.only != "cluster":
            large = make_table(folder / "large.csv", texts, 10 * options.rows)
            second = score(large, folder / "large-scored.csv", *flags)
            figures |= {
                "large": second,
                "rows_a_second": round(10 * options.rows / second["seconds"]),
                "time_ratio": round(second["seconds"] / first["seconds"], 2),
                "memory_ratio": round(second["peak_mb"] / first["peak_mb"], 3),
            }
        if options.only != "growth":
            for name, kill in (("cluster", False), ("cluster_with_kill", True)):
                figures[name] = cluster_run(small, options.rows, expected, options.model, kill)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
