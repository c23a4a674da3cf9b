"""Model-written cases: twins to learn from, and the behaviour suite."""

import re
from pathlib import Path

from deadpan import Sample
from recipes.corpora import HERE, records
from recipes.labels import ModelLabel, row_key
from recipes.sources import find

FOLDER = HERE / "data" / "twins"
_LINE = re.compile(r"((?:\d[nzp] ){1,2})(.+)")
_CHOICE = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")
_PARTS = re.compile(r"(?:\[to: (.*?)\] )?(?:\[tags: (.*?)\] )?(.*)")


def parse_case(line: str, group: str) -> list[Sample]:
    """One sample, or both sides of a pair."""
    codes, template = _LINE.fullmatch(line).groups()
    sides = []
    for side, code in enumerate(codes.split(), 1):
        chosen = " ".join(_CHOICE.sub(rf"\{side}", template).split())
        parent, tags, text = _PARTS.fullmatch(chosen).groups()
        sample = Sample(text, context=parent, tags=(tags or "").split(), group=group)
        sides.append(ModelLabel.parse(code).onto(sample))
    return sides


def read_cases(file: Path, group: str) -> list[list[Sample]]:
    return [parse_case(line, group) for line in file.read_text(encoding="utf-8").splitlines()]


def written_twins(kind: str) -> list[list[Sample]]:
    """The pairs in the files that are named after `kind`."""
    if not (files := sorted(FOLDER.glob(f"{kind}-*.txt"))):
        raise FileNotFoundError(f"{FOLDER} has no twins of the kind {kind}")
    return [pair for file in files for pair in read_cases(file, "twins")]


def corpus_twins(data: Path) -> dict[str, Sample]:
    """The twins that come with the corpora, each under the key of the row that it was made from."""
    return {
        row_key(row["text"]): ModelLabel(int(row["twin_sarcasm"]), row["twin_sentiment"]).onto(
            Sample(row["twin_text"], group="twins")
        )
        for row in records(find(data, "model-labelled") / "twins.csv.gz")
    }
