"""Made-up posts on which an export is compared with its original when no data is given."""

import random
from collections.abc import Sequence

import numpy as np

from deadpan.sample import Sample

_SENTENCES = (
    "Oh good, the printer has opinions again.",
    "thanks for the lift home, you saved my evening",
    "The 8:15 to the city is running about ten minutes late",
    "love it when the update restarts my laptop mid sentence 🙃",
    "Does anyone know a decent place for lunch near the station?",
    "@user yeah because that worked so well last time",
    "I am really disappointed with how the refund was handled.",
    "first tomatoes from the balcony!! #gardening",
    "Nothing says holiday like a queue at passport control",
    "we lost two nil but the second half was much better",
    "So proud of my sister for finishing her thesis ❤️",
    "what a surprise, another meeting that could have been an email",
    "The library closes at six on Fridays.",
    "can't wait to pay more rent for the same damp wall",
    "my cat has been staring at the fridge for an hour",
    "Brilliant. Just brilliant.",
)


def made_up_posts(count: int, tag_words: Sequence[str], pictures: bool) -> list[Sample]:
    """Sentences and splices of two, so that doubtful verdicts are covered as well as sure ones."""
    draw, samples = random.Random(0), []
    for index in range(count):
        first, second = (sentence.split() for sentence in draw.sample(_SENTENCES, 2))
        spliced = first[: draw.randint(1, len(first))] + second[draw.randrange(len(second)) :]
        text = _SENTENCES[index] if index < len(_SENTENCES) else " ".join(spliced)
        tags = draw.choices(tag_words, k=5) if tag_words and index % 2 == 0 else None
        blocks = np.random.default_rng(index).integers(256, size=(4, 4, 3), dtype=np.uint8)
        image = blocks.repeat(16, axis=0).repeat(16, axis=1) if pictures else None
        samples.append(Sample(text, image, tags))
    return samples


def made_up_sound(seed: int) -> tuple[np.ndarray, int]:
    """A hum that glides and swells, over faint noise. Each seed has its own length."""
    rate = 16_000
    times = np.arange(rate + 2345 * seed) / rate
    hum = np.sin(2 * np.pi * (120 + 20 * times) * times) * (1.1 + np.sin(25 * times))
    noise = np.random.default_rng(seed).normal(0, 0.01, len(times))
    return (0.2 * hum + noise).astype(np.float32), rate
