"""Whether the words that `explain` picks matter more than random ones, and how long it takes.

python -m benchmarks.explain DATA_DIR
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np

from benchmarks.texts import distinct_texts
from deadpan import Detector
from recipes.figures import write_rows

POSTS, DELETED = 200, 3
# In a shorter post, three random words are often the top three.
FEWEST_WORDS = 2 * DELETED


def without(words: list[str], positions) -> str:
    return " ".join(word for index, word in enumerate(words) if index not in positions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="post")
    arguments = parser.parse_args()

    detector, draw = Detector.load(arguments.model), random.Random(0)
    texts = distinct_texts(arguments.data, 1000, "valid")
    texts = [text for text in texts if len(text.split()) >= FEWEST_WORDS]
    verdicts = detector.predict_many(texts)
    flagged = [text for text, verdict in zip(texts, verdicts, strict=True) if verdict.sarcastic]
    wins, seconds = [], []
    for text in flagged[:POSTS]:
        started = time.perf_counter()
        weighted = detector.explain(text).words
        seconds.append(time.perf_counter() - started)
        words = [word.text for word in weighted]
        top = np.argsort([-word.weight for word in weighted])[:DELETED]
        chance = draw.sample(range(len(words)), DELETED)
        ours, theirs = detector.predict_many([without(words, top), without(words, chance)])
        wins.append(ours.probability < theirs.probability)
    columns = ["Posts", "Top words matter more than random ones", "Median time", "Longest time"]
    times = [f"{time:.2f} s" for time in (np.median(seconds), max(seconds))]
    write_rows("explain", columns, [[str(len(wins)), f"{np.mean(wins):.0%}", *times]])


if __name__ == "__main__":
    main()
