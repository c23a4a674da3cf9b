"""The pools of training rows that a stage can draw from, each with the grades to learn."""

from functools import cache
from pathlib import Path

from deadpan import Sample
from deadpan.data.normalise import normalise
from deadpan.steps.passages import Passages
from recipes import corpora, crossing, labels, teaching, twins
from recipes.labels import ModelLabel, row_key
from recipes.measures import behaviour
from recipes.sources import CUSTOMERS, FOREIGN, SOURCES

PASSAGES = Passages(whole_words=75)
# Of the customers' rows that came without a model label, these fifths are held out.
_CUSTOMER_PARTS = ("valid", "test", "train", "train", "train")
# How far a corpus's own label counts beside a model's. A hashtag often marks what no reader sees.
_TRUST = {
    **dict.fromkeys(("iac", "csc", "epic"), 0.5),
    **dict.fromkeys(("sarc", "sarc-plain", "figlang-reddit", "isarcasm", "besstie"), 0.3),
    "mmsd2": 0.5,
    **dict.fromkeys(("ptacek", "bamman", "ghosh"), 0.1),
}
LEARNED = tuple(
    name for name in SOURCES if name not in (*corpora.KEPT_OUT, *FOREIGN) and SOURCES[name].parts
)
TEACHER = "teacher-second"  # its last stage
_TOLD_EVENTS = (*CUSTOMERS, "plain-support-banking", "sentiment/dynasent-yelp", "plain-tweets")
WHOLE = "whole"  # in a passage's `extra`: the row that it is cut from
_EDGED_FROM = 2  # the digit from which a row has an edge
_BESIDE_THE_TEACHER = 0.5  # the weight of a model label or a twin's, and of a person's sentiment

Unit = list[Sample]  # a row, or a pair of twins


def pool(data: Path, name: str) -> list[Unit]:
    """In a fixed order that looks random, so that two stages can each take a slice.

    A corpus's name alone gives its rows with their own labels. `first/CORPUS` has those with a
    model label in the data folder, `added/FILE` those in one of the recipe's own files,
    `edged/FILE` the part of these that is not plainly literal, and `labelled/CORPUS` those with any
    model label. `twins/KIND` has model-written pairs, and `crossed` has sentences in new pairs,
    with no label. `taught/` before a corpus, twins or `crossed` adds the teacher's scores.
    `languages/NAME` is a corpus that is not English.
    """
    kind, _, which = name.partition("/")
    if kind == "taught":
        return _taught(data, which)
    if name == "twins/corpus":
        units = [[twin] for key, twin in twins.corpus_twins(data).items() if key in _by_key(data)]
    elif kind == "twins":
        units = twins.written_twins(which)
    elif name == "crossed":
        written = [s for kind in crossing.KINDS for unit in twins.written_twins(kind) for s in unit]
        told = [row for corpus in _TOLD_EVENTS for row in training_rows(data, corpus)]
        units = [[Sample(text, group=name)] for text in crossing.crossed(written, told)]
    elif kind == "first":
        units = _labelled(training_rows(data, which), labels.first_labels(data))
    elif kind == "labelled":
        units = _labelled(training_rows(data, which), model_labels(data))
    elif kind in ("added", "edged"):
        least = _EDGED_FROM if kind == "edged" else 0
        known = {
            k: label for k, label in labels.added_labels(which).items() if label.digit >= least
        }
        units = _labelled(list(_by_key(data).values()), known)
    else:
        units = [[row] for row in training_rows(data, name)]
    clean = (unit for unit in units if all(normalise(s.text) not in held_out(data) for s in unit))
    return sorted(clean, key=lambda unit: row_key(f"order {unit[0].text}"))


def _labelled(rows: list[Sample], known: dict[str, ModelLabel]) -> list[Unit]:
    found = ((row, known.get(row_key(row.text))) for row in rows)
    return [[blended(row, label.chance, label.sentiment_grades)] for row, label in found if label]


def _taught(data: Path, name: str) -> list[Unit]:
    scores, known = teaching.teachers_grades(name), model_labels(data)

    def graded(row: Sample) -> Sample:
        chance, sentiment = scores[teaching.short_key(row)]
        if label := None if row.grades else known.get(row_key(row.text)):
            row = row.replace(grades=label.onto(row).grades)
        if own := row.grades.get("sarcasm"):
            chance += _BESIDE_THE_TEACHER * (own[1] - chance)
        if own := row.target("sentiment"):
            pairs = zip(sentiment, own, strict=True)
            sentiment = [theirs + _BESIDE_THE_TEACHER * (ours - theirs) for theirs, ours in pairs]
        return blended(row, chance, sentiment)

    units = pool(data, name)
    return [[*map(graded, u)] for u in units if all(teaching.short_key(s) in scores for s in u)]


@cache
def model_labels(data: Path) -> dict[str, ModelLabel]:
    added = (labels.added_labels(file.stem) for file in sorted(labels.FOLDER.glob("*.txt")))
    return labels.first_labels(data) | {key: each[key] for each in added for key in each}


def blended(row: Sample, chance: float, sentiment: list[float]) -> Sample:
    """`row` graded by a model's judgement and, as far as it is trusted, by its own label."""
    trust = 0 if row.label is None else _TRUST.get(row.group, 0)
    return labels.graded(row, (1 - trust) * chance + trust * (row.label or 0), sentiment)


@cache
def training_rows(data: Path, name: str) -> list[Sample]:
    """Less those whose text is in any validation or test part. A long text gives its passages,
    which have no label: any one of them may be the sarcastic one."""
    rows = (
        customers(data, name, "train") if name in CUSTOMERS else corpora.read(data, name, "train")
    )
    return [
        row
        if len(passages) == 1
        else row.replace(text=passage, label=None, sentiment=None, extra={WHOLE: row})
        for row in rows
        if normalise(row.text) not in held_out(data)
        for passages in [PASSAGES.split(row.text)]
        for passage in passages
    ]


def customers(data: Path, name: str, part: str) -> list[Sample]:
    def part_of(key: str) -> str:
        fresh = key not in labels.first_labels(data)
        return _CUSTOMER_PARTS[int(key, 16) % len(_CUSTOMER_PARTS)] if fresh else "train"

    return [row for row in corpora.read(data, name, "train") if part_of(row_key(row.text)) == part]


@cache
def held_out(data: Path) -> set[str]:
    """The normalised text of every row that a detector is chosen by or measured on."""
    parts = ("valid", "test")
    rows = [row for name in SOURCES for part in parts for row in corpora.read(data, name, part)]
    rows += [row for name in CUSTOMERS for part in parts for row in customers(data, name, part)]
    # Both sides of a picture pair have one caption, so knowing its words alone is no help.
    rows += [side for side in _behaviour_suite() if not side.tags]
    return {normalise(row.text or "") for row in rows} | {""}


def picture_twins() -> list[Unit]:
    """Less those whose caption is in the behaviour suite."""
    suite = {normalise(side.text) for side in _behaviour_suite()}
    return [
        pair for pair in twins.written_twins("pictures") if normalise(pair[0].text) not in suite
    ]


def _behaviour_suite() -> list[Sample]:
    files = behaviour.FOLDER.glob("*.txt")
    return [side for file in files for case in twins.read_cases(file, "") for side in case]


@cache
def _by_key(data: Path) -> dict[str, Sample]:
    return {row_key(row.text): row for name in LEARNED for row in training_rows(data, name)}
