"""Bulk scoring through the command: growth of time and memory, and a cluster that loses a worker.

python -m benchmarks.bulk DATA_DIR
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.processes import SCORED, measure
from benchmarks.texts import held_out_texts, multiplied
from deadpan.apps.score.shards import SHARD_WEIGHT
from deadpan.io.tables import write_table
from recipes.figures import write_rows


def make_table(path: Path, texts: list[str], rows: int) -> Path:
    posts = ({"id": 10**17 + row, "text": text} for row, text in enumerate(multiplied(texts, rows)))
    write_table(path, ["id", "text"], posts)
    return path


def start(table: Path, output: Path, *flags: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "deadpan", "score", str(table), "-o", str(output), *flags]
    return subprocess.Popen(command, env={**os.environ, "DEADPAN_CACHE": f"{output}.cache"})


def check_cluster(table: Path, rows: int, model: str, kill: bool) -> None:
    output, expected = table.with_name(f"cluster-{kill}.csv"), Path(f"{table}-scored.csv")
    job = start(table, output, "--model", model, "--cluster", "local", "--workers", "2")
    killed_after = None
    while kill and killed_after is None and job.poll() is None:
        finished = len(list(Path(f"{output}.cache").rglob("[!.]*.json"))) * SHARD_WEIGHT
        if finished >= rows / 2:
            workers = psutil.Process(job.pid).children()
            max(workers, key=lambda worker: worker.memory_info().rss).kill()
            killed_after = finished
        time.sleep(0.05)
    if job.wait() not in SCORED:
        sys.exit("scoring on the cluster failed")
    pairs = zip(probabilities(output), probabilities(expected), strict=True)
    if max(abs(ours - theirs) for ours, theirs in pairs) > 1e-5 or (kill and not killed_after):
        sys.exit("the cluster gave other probabilities, or ended before a worker was killed")


def probabilities(path: Path) -> list[float]:
    with path.open(encoding="utf-8", newline="") as file:
        return [float(row["sarcasm_probability"] or -1) for row in csv.DictReader(file)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="post-fast")
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    options = parser.parse_args()
    texts, rows = held_out_texts(options.data)["customers"], []
    with tempfile.TemporaryDirectory() as folder:
        tables = [make_table(Path(folder, f"{n}.csv"), texts, n) for n in options.rows]
        for count, table in zip(options.rows, tables, strict=True):
            score = ["score", table, "-o", f"{table}-scored.csv", "--model", options.model]
            done = measure("-m", "deadpan", *score)
            rows.append([f"{count:,}", f"{done.seconds:,.0f} s", f"{done.peak_mb:,} MB"])
        for kill in (False, True):
            check_cluster(tables[0], options.rows[0], options.model, kill)
    note = (
        "A local cluster of two workers gave the probabilities of one process, also when a worker "
        "was killed halfway."
    )
    write_rows("bulk", ["Rows", f"Time of `{options.model}`", "Peak memory"], rows, note)


if __name__ == "__main__":
    main()
