"""The public corpora that the bundled text detectors learn from and are measured on."""

import csv
import hashlib
import re
from functools import cache
from pathlib import Path

from deadpan import Sample
from deadpan.data.dataset import Dataset, load_dataset
from deadpan.data.normalise import normalise

HERE = Path(__file__).parent

# Labelled by annotators, or by the writers with a deliberate mark. Their mean AUC is the headline.
HEADLINE = ("figlang-reddit", "sarc", "iac", "csc", "epic", "ucc", "filatova")
# Detectors are chosen by the mean over these.
CHOSEN_BY = (*HEADLINE, "multipico", "isarcasm")
# No stage learns from these, so they show how a detector does on a source that it never saw.
KEPT_OUT = ("ucc", "multipico")
HASHTAGGED = ("mmsd2", "figlang-twitter", "ptacek", "bamman", "ghosh")
PLAIN = ("plain-app-reviews", "plain-email", "plain-support-banking", "plain-tweets")
PRAISE = "plain-praise"  # short sentences of praise, cut from the sincere reviews and the mail
MEASURED = (*CHOSEN_BY, *HASHTAGGED, "headlines", *PLAIN, PRAISE)

SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_PRAISING = re.compile(
    r"\b(great|love[ds]?|good|best|excellent|perfect(ly)?|awesome|amazing|wonderful|fantastic|nice"
    r"|brilliant|fun|thanks?|recommend(ed)?|happy|glad|congrat\w+|well done|wow|enjoy(ed)?)\b",
    re.IGNORECASE,
)
_LONGEST_PRAISE = 12  # words


@cache
def read(data: Path, name: str, part: str) -> list[Sample]:
    """The train, valid or test part of a corpus, with `name` as the group. Empty if it has none."""
    if name == "mmsd2":
        samples = _mmsd2(data).splits[part]
    elif name == "isarcasm":
        samples = _isarcasm(data, part)
    elif name == "rephrasings":  # what the writer of each sarcastic tweet says that it meant
        tweets = read(data, "isarcasm", part)
        return [Sample(t.extra["rephrase"], label=0, group="isarcasm") for t in tweets if t.label]
    elif name == PRAISE:
        samples = _praise(data, part)
    else:
        samples = _table(data / "text" / name / f"{part}.csv.gz")
    return [sample.replace(group=name) for sample in samples]


def _table(file: Path) -> list[Sample]:
    return load_dataset(file).samples if file.exists() else []


def _praise(data: Path, part: str) -> list[Sample]:
    liked = [s for s in read(data, "filatova", part) if not s.label and s.extra["stars"] >= "4"]
    texts = liked + read(data, "plain-app-reviews", part) + read(data, "plain-email", part)
    sentences = dict.fromkeys(s for sample in texts for s in SENTENCE_END.split(sample.text))
    seen = set() if part == "train" else {normalise(s.text) for s in read(data, PRAISE, "train")}
    short = (s for s in sentences if len(s.split()) <= _LONGEST_PRAISE and normalise(s) not in seen)
    return [Sample(sentence, label=0) for sentence in short if _PRAISING.search(sentence)]


@cache
def _mmsd2(data: Path) -> Dataset:
    return load_dataset(f"mmsd2:{data / 'mmsd'}")


def _isarcasm(data: Path, part: str) -> list[Sample]:
    """70% train, 15% valid and 15% test, by a hash of the tweet, so that repeats stay together."""
    low, high = {"train": (0, 70), "valid": (70, 85), "test": (85, 100)}[part]
    table = load_dataset(data / "isarcasm" / "train.En.csv", {"label": "sarcastic"})
    return [
        sample
        for sample in table.samples
        if sample.has("text")
        and low <= int(hashlib.sha256(sample.text.encode()).hexdigest(), 16) % 100 < high
    ]


def model_labelled(name: str) -> list[Sample]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [Sample(row["text"], label=int(row["label"]), group=name, extra=row) for row in rows]
