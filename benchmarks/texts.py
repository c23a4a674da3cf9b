"""Real posts to time things on."""

import random
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from deadpan.data.normalise import normalise
from deadpan.io.languages import ENGLISH, language_of
from recipes.corpora import TWEETS, read
from recipes.pools import customers
from recipes.sources import CUSTOMERS


def distinct_texts(data: Path, count: int, split: str = "train") -> list[str]:
    """A seeded sample of MMSD2.0's texts, no two of which the model sees as the same."""
    return _sample(read(data, "mmsd2", split), count)


def raw_tweets(data: Path, count: int) -> list[str]:
    """A seeded sample of distinct tweets, as their writers typed them."""
    names = ("isarcasm", "ptacek", "ghosh")
    return _sample([t for name in names for t in read(data, name, "train")[:5000]], count)


def customers_texts(data: Path, count: int) -> list[str]:
    """A seeded sample of distinct support tweets and app reviews."""
    return _sample([row for name in CUSTOMERS for row in read(data, name, "train")], count)


def held_out_texts(data: Path) -> dict[str, list[str]]:
    """Of customers and of tweets. A cascade would be too sure of rows that it learned from."""
    parts = ("valid", "test")
    found = {
        "customers": [row for n in CUSTOMERS for part in parts for row in customers(data, n, part)],
        "tweets": [row for name in TWEETS for part in parts for row in read(data, name, part)],
    }
    return {kind: _sample(rows) for kind, rows in found.items()}


def multiplied(texts: list[str], count: int) -> Iterator[str]:
    """The texts in turn, each with a word of another added, so that hardly any is a repeat."""
    draw = random.Random(0)
    return (f"{t} {draw.choice(draw.choice(texts).split())}" for t in islice(cycle(texts), count))


def forum_posts(data: Path, count: int) -> list[str]:
    """A seeded sample of distinct Reddit comments, which is the largest corpus."""
    return _sample(read(data, "sarc-plain", "train"), count)


def _sample(posts: list, count: int | None = None) -> list[str]:
    """Of those that get a verdict."""
    english = (p for p in posts if p.has("text") and language_of(p.text) in (ENGLISH, None))
    distinct = {normalise(post.text): post.text for post in english}
    return random.Random(0).sample(list(distinct.values()), count or len(distinct))
