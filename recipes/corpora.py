"""The public corpora that the bundled text detectors learn from and are measured on."""

import csv
import gzip
import hashlib
import re
from functools import cache
from pathlib import Path

from deadpan import Sample
from deadpan.data.dataset import Dataset, load_dataset
from deadpan.data.normalise import normalise
from recipes.sources import CUSTOMERS, FOREIGN, SOURCES, find

HERE = Path(__file__).parent

# Labelled by annotators, or by the writers with a deliberate mark. Their mean AUC is the headline.
HEADLINE = ("figlang-reddit", "sarc", "iac", "csc", "epic", "ucc", "filatova")
# Detectors are chosen by the mean over these.
CHOSEN_BY = (*HEADLINE, "multipico", "isarcasm")
# No stage learns from these, so they show how a detector does on a source that it never saw.
KEPT_OUT = ("ucc", "multipico", "figlang-twitter", "headlines")
HASHTAGGED = ("mmsd2", "figlang-twitter", "ptacek", "bamman", "ghosh")
TWEETS = ("isarcasm", "ptacek", "bamman", "ghosh")
PLAIN = ("plain-app-reviews", "plain-email", "plain-support-banking", "plain-tweets")
PRAISE = "plain-praise"  # short sentences of praise, cut from the sincere reviews and the mail
MEASURED = (*CHOSEN_BY, *HASHTAGGED, "headlines", *PLAIN, PRAISE)

SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
PRAISING = re.compile(
    r"\b(great|love[ds]?|good|best|excellent|perfect(ly)?|awesome|amazing|wonderful|fantastic|nice"
    r"|brilliant|fun|thanks?|recommend(ed)?|happy|glad|congrat\w+|well done|wow|enjoy(ed)?)\b",
    re.IGNORECASE,
)
# What the corpora in other languages have in place of links. It tells the label in several.
_TELLTALES = re.compile(r"<link>|\b(?:URL|url)\b|pic\s?\.\s?twitter\s?\.\s?com\S*|\[@user\]")
_LONGEST_PRAISE = 12  # words


@cache
def read(data: Path, name: str, part: str) -> list[Sample]:
    """The train, valid or test part of a corpus, with `name` as the group."""
    if name == PRAISE:
        samples = _praise(data, part)
    elif part not in SOURCES[name].parts:
        samples = []
    elif name == "mmsd2":
        samples = _mmsd2(data).splits[part]
    elif name == "isarcasm":
        samples = _isarcasm(data, part)
    elif name in CUSTOMERS:
        samples = [Sample(row["text"]) for row in records(find(data, name))]
    elif name in FOREIGN:
        rows = load_dataset(find(data, name) / f"{part}.csv.gz").samples
        cut = (row.replace(text=_TELLTALES.sub(" ", row.text).strip()) for row in rows)
        samples = [row for row in cut if row.text]
    elif name.startswith("sentiment/"):
        rows = records(find(data, name) / f"{part}.csv.gz")
        samples = [Sample(row["text"], sentiment=row["sentiment"]) for row in rows]
    else:
        samples = load_dataset(find(data, name) / f"{part}.csv.gz").samples
    return [sample.replace(group=name) for sample in samples]


def records(file: Path) -> list[dict[str, str]]:
    with gzip.open(file, "rt", encoding="utf-8", newline="") as text:
        return list(csv.DictReader(text))


def _praise(data: Path, part: str) -> list[Sample]:
    liked = [s for s in read(data, "filatova", part) if not s.label and s.extra["stars"] >= "4"]
    texts = liked + read(data, "plain-app-reviews", part) + read(data, "plain-email", part)
    sentences = dict.fromkeys(s for sample in texts for s in SENTENCE_END.split(sample.text))
    seen = set() if part == "train" else {normalise(s.text) for s in read(data, PRAISE, "train")}
    short = (s for s in sentences if len(s.split()) <= _LONGEST_PRAISE and normalise(s) not in seen)
    return [Sample(sentence, label=0) for sentence in short if PRAISING.search(sentence)]


@cache
def _mmsd2(data: Path) -> Dataset:
    return load_dataset(f"mmsd2:{find(data, 'mmsd2')}")


def _isarcasm(data: Path, part: str) -> list[Sample]:
    """70% train, 15% valid and 15% test, by a hash of the tweet, so that repeats stay together."""
    low, high = {"train": (0, 70), "valid": (70, 85), "test": (85, 100)}[part]
    table = load_dataset(find(data, "isarcasm"), {"label": "sarcastic"})
    return [
        sample
        for sample in table.samples
        if sample.has("text")
        and low <= int(hashlib.sha256(sample.text.encode()).hexdigest(), 16) % 100 < high
    ]
