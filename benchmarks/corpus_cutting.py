"""Speed and peak memory of `corpus add` on 288p episodes with subtitles, of two lengths.

Run from the repository's root: python -m benchmarks.corpus_cutting DATA_DIR
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from deadpan.apps.corpus.store import create_corpus
from recipes.figures import write_rows
from tests.support.episodes import assemble_episode, house_lines


def cut(episode, seconds, flags):
    with tempfile.TemporaryDirectory() as corpus:
        create_corpus(corpus)
        elapsed, peak, output, _ = measure(
            "-m", "deadpan", "corpus", "add", corpus, episode, "--json", *flags
        )
    asked, items = f"`{' '.join(flags)}`" if flags else "None", json.loads(output)["added"]
    return [f"{seconds / 60:.0f}", asked, str(items), f"{seconds / elapsed:.1f}", f"{peak} MB"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds house/ and untrimmed/")
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 8])
    arguments, rows = parser.parse_args(), []
    for minutes in arguments.minutes:
        with tempfile.TemporaryDirectory() as folder:
            path, lines = Path(folder, "episode.mp4"), house_lines(arguments.data)
            placed = assemble_episode(arguments.data, path, lines, 3, minutes * 60)
            rows += [cut(path, placed[-1].end, flags) for flags in ([], ["--every-line"])]
    columns = ["Minutes", "Options", "Items", "Times real time", "Peak memory"]
    write_rows("corpus-cutting", columns, rows)
