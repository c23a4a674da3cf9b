"""Measure any detector of text. Choose by the validation parts; the test parts only report."""

import argparse
import json
from pathlib import Path

from deadpan import Detector
from recipes import corpora
from recipes.measures import behaviour, customers, labelled, pictures
from recipes.measures.bench import Bench
from recipes.stage import show_progress

MEASURES = {
    "mean_auc": lambda bench: labelled.mean_auc(labelled.judged(bench, corpora.HEADLINE)),
    "chosen_by": lambda bench: labelled.mean_auc(labelled.judged(bench, corpora.CHOSEN_BY)),
    "subtle": labelled.subtle,
    "customers": customers.customers,
    "behaviour": behaviour.behaviour,
    "sentiment": labelled.sentiment,
    "corpora": labelled.each_corpus,
    "published": labelled.beside_published,
    "context": labelled.context_gain,
    "long": labelled.long_text,
    "own_pictures": pictures.own_pictures,
    "ordinary_pictures": pictures.ordinary_pictures,
    "picture_pairs": behaviour.picture_pairs,
    "screenshots": pictures.screenshots,
}
TO_CHOOSE_BY = ("chosen_by", "subtle", "customers", "behaviour")


def measure(bench: Bench, names: tuple[str, ...] = tuple(MEASURES)) -> dict:
    return rounded({name: MEASURES[name](bench) for name in names})


def rounded(figures: dict) -> dict:
    """As plain JSON values."""
    written = json.dumps(figures, default=lambda value: value.item())
    return json.loads(written, parse_float=lambda text: round(float(text), 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="post")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--part", choices=["valid", "test"], default="valid")
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=TO_CHOOSE_BY)
    parser.add_argument("--rows", type=int, help="score at most this many rows of each corpus")
    asked = parser.parse_args()
    show_progress()
    bench = Bench(Detector.load(asked.model), asked.data, asked.part, asked.rows)
    print(json.dumps(measure(bench, asked.measures), indent=1))


if __name__ == "__main__":
    main()
