"""The public corpora that the bundled text detectors learn from and are measured on."""

import csv
import gzip
import hashlib
import json
from functools import cache
from pathlib import Path

from deadpan import Sample
from deadpan.data.dataset import Dataset, load_dataset

HERE = Path(__file__).parent

# Labelled by annotators, or by the writers with a deliberate mark. Their mean AUC is the headline.
HEADLINE = ("figlang-reddit", "sarc", "iac", "csc", "epic", "ucc", "filatova")
# Detectors are chosen by the mean over these.
CHOSEN_BY = (*HEADLINE, "multipico", "isarcasm")
# No stage learns from these, so they show how a detector does on a source that it never saw.
KEPT_OUT = ("ucc", "multipico", "filatova")
HASHTAGGED = ("mmsd2", "figlang-twitter", "ptacek", "bamman", "ghosh")
PLAIN = ("plain-app-reviews", "plain-email", "plain-support-banking", "plain-tweets")
MEASURED = (*CHOSEN_BY, *HASHTAGGED, "headlines", *PLAIN)


@cache
def read(data: Path, name: str, part: str) -> list[Sample]:
    """The train, valid or test part of a corpus, with `name` as the group. Empty if it has none."""
    if name == "mmsd2":
        samples = _mmsd2(data).splits[part]
    elif name == "isarcasm":
        samples = _isarcasm(data, part)
    else:
        samples = _packed(data / "text" / name / f"{part}.csv.gz")
    return [sample.replace(group=name) for sample in samples]


def _packed(file: Path) -> list[Sample]:
    if not file.exists():
        return []
    with gzip.open(file, "rt", encoding="utf-8", newline="") as lines:
        return [
            Sample(
                row["text"],
                context=json.loads(row.get("context") or "[]"),
                label=int(row["label"]),
                extra=row,
            )
            for row in csv.DictReader(lines)
        ]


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
