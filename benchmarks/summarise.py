"""How long `summarise` takes, with and without its themes, on real texts with made-up scores.

python -m benchmarks.summarise DATA_DIR
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.processes import measure
from benchmarks.texts import forum_posts
from deadpan.io.tables import write_table
from deadpan.outputs import CLASSES
from recipes.figures import write_rows

_DISTINCT_TEXTS, _FLAGGED = 100_000, 0.1


def scored_rows(texts: list[str], count: int) -> Iterator[dict]:
    draw = random.Random(0)
    for row, text in enumerate(islice(cycle(texts), count)):
        flagged = draw.random() < _FLAGGED
        yield {
            "text": text,
            "product": f"p{row % 20}",
            "created_at": f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}T10:00:00Z",
            "sarcasm_probability": round((flagged + draw.random()) / 2, 4),
            "sarcasm_predicted": int(flagged),
            "intended_sentiment": draw.choice(CLASSES["sentiment"]),
        }


def scored_table(path: Path, texts: list[str], count: int) -> Path:
    write_table(path, list(next(scored_rows(texts, 1))), scored_rows(texts, count))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    asked = parser.parse_args()
    texts, rows = forum_posts(asked.data, _DISTINCT_TEXTS), []
    for count in asked.rows:
        with tempfile.TemporaryDirectory() as folder:
            table = scored_table(Path(folder, "scored.csv"), texts, count)
            job = ["-m", "deadpan", "summarise", table, "--by", "product", "--json"]
            whole, bare = measure(*job), measure(*job, "--themes", 0)
        rows.append(
            [f"{count:,}", f"{whole.seconds:.1f}", f"{bare.seconds:.1f}", f"{whole.peak_mb}"]
        )
    write_rows("summarise", ["Rows", "Seconds", "Seconds without themes", "Peak MB"], rows)


if __name__ == "__main__":
    main()
