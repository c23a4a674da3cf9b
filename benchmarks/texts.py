"""Real posts to time things on."""

import random
from pathlib import Path

from deadpan.data.dataset import load_dataset
from deadpan.data.normalise import normalise
from recipes.corpora import read


def distinct_texts(data: Path, count: int, split: str = "train") -> list[str]:
    """A seeded sample of MMSD2.0's texts, no two of which the model sees as the same."""
    posts = load_dataset(f"mmsd2:{data / 'mmsd'}").splits[split]
    distinct = {normalise(post.text): post.text for post in posts if post.has("text")}
    return random.Random(0).sample(list(distinct.values()), count)


def raw_tweets(data: Path, count: int) -> list[str]:
    """A seeded sample of distinct tweets, as their writers typed them."""
    tweets = [
        t for name in ("isarcasm", "ptacek", "ghosh") for t in read(data, name, "train")[:5000]
    ]
    distinct = {normalise(tweet.text): tweet.text for tweet in tweets}
    return random.Random(0).sample(list(distinct.values()), count)
