"""Times a Python process of its own, and watches its memory."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    output: bytes
    cpu_seconds: float


def measure(*arguments: object) -> Measured:
    """Run `python ARGUMENTS` with an empty feature cache."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        command = [sys.executable, *map(str, arguments)]
        started, spent, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        process = psutil.Popen(command, stdout=output, env=os.environ | {"DEADPAN_CACHE": cache})
        # Sampled, because the peak that the system reports includes the parent's before the fork.
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed")
        output.seek(0)
        cpu_seconds = sum(os.times()[2:4]) - spent
        return Measured(round(seconds, 2), round(peak / 2**20), output.read(), cpu_seconds)
