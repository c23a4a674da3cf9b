"""Model labels: a digit for sarcasm and a letter for sentiment, kept under a hash of their row."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from deadpan import Sample
from deadpan.outputs import CLASSES
from recipes.corpora import HERE, records
from recipes.sources import find

FOLDER = HERE / "data" / "labels"
SENTIMENTS = {"n": "negative", "z": "neutral", "p": "positive"}
# The probability that each digit stands for. Most rows have 0, which must stay near nothing.
_CHANCES = (0.01, 0.08, 0.18, 0.3, 0.42, 0.55, 0.66, 0.78, 0.88, 0.97)
_SARCASTIC_FROM = 5
_SENTIMENT_DOUBT = 0.02  # for each of the other two classes


class ModelLabel(NamedTuple):
    digit: int
    sentiment: str

    @classmethod
    def parse(cls, code: str) -> "ModelLabel":
        """From its short form, such as 9n."""
        digit, letter = code
        return cls(int(digit), SENTIMENTS[letter])

    @property
    def sarcastic(self) -> int:
        return int(self.digit >= _SARCASTIC_FROM)

    @property
    def chance(self) -> float:
        return _CHANCES[self.digit]

    @property
    def sentiment_grades(self) -> list[float]:
        sure = 1 - 2 * _SENTIMENT_DOUBT
        return [sure if c == self.sentiment else _SENTIMENT_DOUBT for c in CLASSES["sentiment"]]

    def onto(self, sample: Sample) -> Sample:
        """`sample` with this label and no other."""
        labelled = sample.replace(sentiment=self.sentiment)
        return graded(labelled, self.chance, self.sentiment_grades)


def graded(sample: Sample, chance: float, sentiment: list[float] | None) -> Sample:
    grades = {"sarcasm": [1 - chance, chance]} | ({"sentiment": sentiment} if sentiment else {})
    return sample.replace(label=int(chance >= 0.5), grades=grades)


def row_key(text: str) -> str:
    """No text occurs twice in the corpora, so it names its row."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


@cache
def first_labels(data: Path) -> dict[str, ModelLabel]:
    """Those that come with the corpora."""
    rows = records(find(data, "model-labelled") / "train.csv.gz")
    return {row_key(row["text"]): ModelLabel(int(row["sarcasm"]), row["sentiment"]) for row in rows}


@cache
def added_labels(name: str) -> dict[str, ModelLabel]:
    """Those of one file in the recipe's own data."""
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return {key: ModelLabel.parse(code) for key, code in map(str.split, lines)}
