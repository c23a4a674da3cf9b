"""MUStARD's acoustic features against plain librosa: CPU time and agreement on the same clips.

python -m benchmarks.acoustic DATA_DIR/mustard/audio --clips 100
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from deadpan.encoders.audio.acoustic import RATE, acoustic_features
from deadpan.io.media.audio import load_audio
from recipes.figures import write_rows
from tests.support.librosa_recipe import librosa_features


def timed(function: Callable, inputs: list) -> tuple[list[np.ndarray], float]:
    function(inputs[0])  # Imports and compilation are paid once, not for each clip.
    started = time.process_time()
    return [function(item) for item in inputs], time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of sound or video clips")
    parser.add_argument("--clips", type=int, default=100)
    arguments = parser.parse_args()

    paths = random.Random(0).sample(sorted(arguments.folder.iterdir()), arguments.clips)
    sounds, decoding = timed(lambda path: load_audio(path, RATE), paths)
    ours, our_seconds = timed(acoustic_features, sounds)
    reference, reference_seconds = timed(librosa_features, sounds)
    errors = np.linalg.norm(np.subtract(ours, reference), axis=1) / np.linalg.norm(
        reference, axis=1
    )
    row = {
        "Clips a second": f"{len(paths) / our_seconds:.0f}",
        "Times librosa's rate": f"{reference_seconds / our_seconds:.1f}",
        "With decoding": f"{(reference_seconds + decoding) / (our_seconds + decoding):.1f}",
        "Largest relative error": f"{errors.max():.0e}",
    }
    write_rows("acoustic", [*row], [[*row.values()]])


if __name__ == "__main__":
    main()
