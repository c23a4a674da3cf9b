"""Deal rows to a language model for labelling, and collect its answers.

The dealt files hold corpus text, and so stay outside the project. data/README.md has the method.
"""

import argparse
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from deadpan import Detector, Sample
from recipes import labels, pools
from recipes.labels import row_key
from recipes.measures.bench import Bench
from recipes.sources import CUSTOMERS

_ROWS_A_FILE, _WORDS_OF_PARENT = 300, 25
_JUDGED_FOR_ONE = 3  # rows that the detector judges, for each doubted one that is dealt
_ANSWER = re.compile(r"(\d+) (\d[nzp])")
_KEYS = "keys.json"


def unlabelled(data: Path, names: Sequence[str], part: str) -> list[Sample]:
    known = pools.model_labels(data)
    rows = [
        row
        for name in names
        for row in (
            pools.training_rows(data, name)
            if part == "train"
            else pools.customers(data, name, part)
        )
    ]
    fresh = list(
        {row_key(row.text): row for row in rows if row_key(row.text) not in known}.values()
    )
    return random.Random(0).sample(fresh, len(fresh))


def most_doubted(rows: Sequence[Sample], bench: Bench) -> list[Sample]:
    """First those where the detector is unsure, or where their own label differs."""
    own = np.array([row.label for row in rows], float)
    chances = bench.probabilities([row.replace(image=None) for row in rows])
    doubts = np.where(np.isnan(own), np.minimum(chances, 1 - chances), abs(own - chances))
    return [rows[index] for index in np.argsort(-doubts, kind="stable")]


def deal(rows: Sequence[Sample], folder: Path) -> None:
    """The labeller sees the words and the end of what they answer, and no label or score."""
    folder.mkdir(parents=True)
    (folder / _KEYS).write_text(json.dumps([row_key(row.text) for row in rows]))
    for file, start in enumerate(range(0, len(rows), _ROWS_A_FILE), 1):
        shown = enumerate(rows[start : start + _ROWS_A_FILE], start)
        lines = "".join(f"{number} {_shown(row)}\n" for number, row in shown)
        (folder / f"rows-{file:02}.txt").write_text(lines, encoding="utf-8")


def _shown(row: Sample) -> str:
    parent = row.context[-1].text.split()[-_WORDS_OF_PARENT:] if row.context else []
    return " ".join([*([f"[to: {' '.join(parent)}]"] if parent else []), *row.text.split()])


def collect(folder: Path) -> tuple[int, int]:
    """Writes the labels under the folder's name. Gives the counts of answers and of rows."""
    keys = json.loads((folder / _KEYS).read_text())
    answers = "\n".join(file.read_text() for file in sorted(folder.glob("answers-*.txt")))
    found = {keys[int(number)]: code for number, code in _ANSWER.findall(answers)}
    lines = "".join(f"{key} {code}\n" for key, code in sorted(found.items()))
    (labels.FOLDER / f"{folder.name}.txt").write_text(lines)
    return len(found), len(keys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["deal", "collect"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=pools.LEARNED, default=list(CUSTOMERS))
    parser.add_argument("--part", choices=["train", "valid", "test"], default="train")
    parser.add_argument("--rows", type=int, help="deal at most this many")
    parser.add_argument("--doubted-by", metavar="DETECTOR", help="and not at random")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    if asked.action == "collect":
        print("{} of {} rows are labelled".format(*collect(asked.folder)))
    else:
        rows = unlabelled(asked.data, asked.corpora, asked.part)
        if asked.doubted_by:
            bench = Bench(Detector.load(asked.doubted_by), asked.data)
            rows = most_doubted(rows[: asked.rows and asked.rows * _JUDGED_FOR_ONE], bench)
        dealt = rows[: asked.rows]
        deal(random.Random(0).sample(dealt, len(dealt)), asked.folder)


if __name__ == "__main__":
    main()
