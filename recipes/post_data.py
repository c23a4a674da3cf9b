"""The sources of the `post` detector, and how they are split and mixed."""

import csv
import hashlib
import random
from pathlib import Path

from deadpan import Sample
from deadpan.data.dataset import Dataset, load_dataset
from deadpan.data.normalise import normalise

HERE = Path(__file__).parent


def mmsd2(data: Path) -> Dataset:
    return load_dataset(f"mmsd2:{data / 'mmsd'}")


def isarcasm(data: Path, split: str) -> list[Sample]:
    """70% train, 15% valid and 15% test, by a hash of the tweet, so that repeats stay together."""
    low, high = {"train": (0, 70), "valid": (70, 85), "test": (85, 100)}[split]
    table = load_dataset(data / "isarcasm" / "train.En.csv", {"label": "sarcastic"})
    return [
        sample.replace(group="isarcasm")
        for sample in table.samples
        if sample.has("text")
        and low <= int(hashlib.sha256(sample.text.encode()).hexdigest(), 16) % 100 < high
    ]


def rephrasings(tweets: list[Sample]) -> list[Sample]:
    """What the writer of each sarcastic tweet says that it meant."""
    return [Sample(t.extra["rephrase"], label=0, group="isarcasm") for t in tweets if t.label]


def model_labelled(name: str) -> list[Sample]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [Sample(row["text"], label=int(row["label"]), extra=row) for row in rows]


def mix(data: Path, seed: int) -> Dataset:
    posts, tweets = mmsd2(data).splits, isarcasm(data, "train")
    raw = 2 * [*tweets, *rephrasings(tweets)] + model_labelled("written_posts.tsv")

    # Raw posts borrow an ordinary picture's tags, whatever their label. Otherwise having tags
    # would tell the source, and any picture would push a text towards sarcasm.
    draw = random.Random(seed)
    ordinary = [post.tags for post in posts["train"] if not post.label]
    raw = [sample.replace(tags=draw.choice(ordinary)) for sample in raw]

    valid = posts["valid"] + isarcasm(data, "valid")
    held_out = {normalise(s.text) for s in valid + posts["test"] + isarcasm(data, "test")}
    train = [s for s in posts["train"] + raw if normalise(s.text or "") not in held_out]
    name = "MMSD2.0, iSarcasmEval and model-labelled posts"
    return Dataset(name, {"train": train, "valid": valid})
