"""Evens out the sentiment of `post-multilingual`, and measures it.

Most of its training rows are negative, so the network alone calls many plain statements negative.
"""

import csv

import numpy as np

from deadpan import Detector, Sample
from deadpan.outputs import CLASSES, TEXT_VECTOR
from deadpan.training.sentiment_head import adapt_sentiment
from recipes import corpora
from recipes.measures.bench import Bench
from recipes.measures.labelled import sentiment_recall
from recipes.pools import pool
from recipes.stage import Workshop

_LANGUAGES = ("ar", "bn", "de", "es", "fr", "hi", "id", "it", "ko", "nl", "pt", "tr", "zh")
# How many rows of each class a pool gives.
_POOLS = {
    **{f"twins/{language}": 40 for language in _LANGUAGES},
    "languages/arsarcasm": 150,
    "sentiment/tweeteval": 200,
    "sentiment/dynasent-yelp": 200,
    "twins/customers": 150,
    "twins/plain": 150,
}
_FOLDS, _MEASURED_TWEETS = 5, 1000


def balanced_rows(workshop: Workshop) -> list[Sample]:
    rows = []
    for name, count in _POOLS.items():
        sides = [side for unit in pool(workshop.data, name)[: workshop.most] for side in unit]
        for feeling in CLASSES["sentiment"]:
            rows += [side for side in sides if side.sentiment == feeling][:count]
    return rows


def evened(detector: Detector, rows: list[Sample]) -> Detector:
    """With the step that `adapt` would fit to the sentiment of these rows."""
    cases = detector.cases([row.replace(masked=["language"]) for row in rows], also=[TEXT_VECTOR])
    read = [pair for pair in zip(cases, rows, strict=True) if TEXT_VECTOR in pair[0].outputs]
    head, _ = adapt_sentiment(
        [case for case, _ in read],
        [row.sentiment for _, row in read],
        np.arange(len(read)) % _FOLDS,
    )
    added = [head.model_dump(mode="json")] if head else []
    return detector.changed(steps=[*detector.manifest.steps, *added])


def measure(bench: Bench) -> dict:
    """On Arabic tweets that people labelled, and on a few model-written sentences."""
    with (corpora.HERE / "data" / "plain-feelings.tsv").open(encoding="utf-8") as file:
        table = csv.DictReader(file, delimiter="\t")
        plain = [Sample(row["text"], sentiment=row["sentiment"]) for row in table]
    found = {}
    for name, rows in (
        ("arsarcasm", bench.rows("languages/arsarcasm", _MEASURED_TWEETS)),
        ("plain", bench.some(plain)),
    ):
        recall = sentiment_recall(bench, [row.replace(masked=["language"]) for row in rows])
        found[name] = {"samples": len(rows), "macro_recall": recall}
    return found
