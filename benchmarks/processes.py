"""Times a Python process of its own, and watches its memory."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_FIRST_RELEASE = "c74b95a"
SCORED = (0, 3)  # exit statuses; a large table always has a few rows that get no verdict


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    output: bytes
    cpu_seconds: float

    @property
    def work_seconds(self) -> float:
        """A job that times its own work, without its start-up, prints that."""
        timed = self.output.startswith(b'{"work_seconds"')
        return json.loads(self.output)["work_seconds"] if timed else self.seconds


@contextmanager
def first_release() -> Iterator[Path]:
    """The folder of its package."""
    archive = subprocess.check_output(["git", "archive", _FIRST_RELEASE, "src"])
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder, "src")


def alternating(repeats: int, **jobs: list) -> dict[str, Measured]:
    """The median run of each job."""
    turns = [{name: measure(*job) for name, job in jobs.items()} for _ in range(repeats)]
    runs = {name: sorted((t[name] for t in turns), key=lambda r: r.work_seconds) for name in jobs}
    return {name: own[repeats // 2] for name, own in runs.items()}


def measure(*arguments: object) -> Measured:
    """Run `python ARGUMENTS` with an empty feature cache. A path before them holds the package."""
    environment = dict(os.environ)
    if isinstance(arguments[0], Path):
        environment["PYTHONPATH"], arguments = str(arguments[0]), arguments[1:]
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        command = [sys.executable, *map(str, arguments)]
        started, spent, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        process = psutil.Popen(command, stdout=output, env=environment | {"DEADPAN_CACHE": cache})
        # Sampled, because the peak that the system reports includes the parent's before the fork.
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        if process.returncode not in SCORED:
            sys.exit(f"{' '.join(command)} failed")
        output.seek(0)
        cpu_seconds = sum(os.times()[2:4]) - spent
        return Measured(round(seconds, 2), round(peak / 2**20), output.read(), cpu_seconds)
