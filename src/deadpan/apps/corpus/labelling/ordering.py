"""The order of the queue. Only the order is stored, so there is no score for the site to show."""

import random
from enum import StrEnum

from deadpan.apps.corpus.items import Item, all_items
from deadpan.apps.corpus.store import Corpus
from deadpan.errors import InputError, warn
from deadpan.progress import track

RANKED_BY = "ranked_by"  # a setting, kept for the data card even if the order changes again


class Order(StrEnum):
    ADDED = "added"
    RANDOM = "random"
    SCORE = "score"
    INFORMATIVE = "informative"  # by turns, the likeliest item left and the least certain


SCORED = (Order.SCORE, Order.INFORMATIVE)


def order_queue(corpus: Corpus, order: Order, model: str | None = None, seed: int = 0) -> None:
    """Order the items that are there now; later ones go to the end."""
    items = all_items(corpus)
    if order == Order.RANDOM:
        random.Random(seed).shuffle(items)
    elif order in SCORED:
        scores = _scores(corpus, items, model)
        likely = sorted(items, key=lambda item: -scores.get(item.number, -1))
        unsure = sorted(items, key=lambda item: abs(scores.get(item.number, -1) - 0.5))
        by_turns = {item.number: item for pair in zip(likely, unsure, strict=True) for item in pair}
        items = likely if order == Order.SCORE else list(by_turns.values())
    with corpus.transaction():
        for position, item in enumerate(items, 1):
            corpus.execute(
                "UPDATE items SET position = ? WHERE number = ?", [position, item.number]
            )
        if order in SCORED:
            corpus.remember(RANKED_BY, model or "the bundled detectors")


def _scores(corpus: Corpus, items: list[Item], model: str | None) -> dict[int, float]:
    from deadpan.choosing import load_predictor

    results = load_predictor(model).try_many(item.to_sample(corpus) for item in items)
    scores, failures = {}, []
    for item, result in zip(items, track(results, "Scoring the queue", len(items)), strict=True):
        if isinstance(result, InputError):
            failures.append(f"{item.id}: {result}")
        else:
            scores[item.number] = result.probability
    if failures and not scores:
        raise InputError(f"no item could be scored; the first, {failures[0]}")
    if failures:
        warn(f"{len(failures)} items could not be scored and go last; the first, {failures[0]}")
    return scores
