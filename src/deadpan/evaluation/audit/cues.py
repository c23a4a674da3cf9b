"""The cues to probe: everything about a row that can be seen without understanding it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deadpan.data.grouping import speaker_of
from deadpan.evaluation.audit.rules import ByCategory, ByThresholds, ByToken, Rule
from deadpan.io.cells import MEDIA
from deadpan.io.prose import is_blank
from deadpan.io.tables.base import cell_text
from deadpan.sample import MODALITIES, Sample


@dataclass(frozen=True)
class Cue:
    """`rules` are alternatives, and `applies` marks the rows that have the cue, if not all do."""

    name: str
    rules: Sequence[Rule]
    meaning: str
    remedy: str
    applies: Sequence[bool] | None = None
    within_split: bool = False


_TOKEN = re.compile(r"[#@/]\w+|<\w+>|\w+(?:'\w+)?|[^\w\s]")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?")
_ODD_SPACE = re.compile(r"[^\S \n]|[\u200b-\u200d\u2060\ufeff]")
_OUTSIDE_ASCII = re.compile(r"[^\x00-\x7f]")
_COLLECTED_APART = (
    "Collect and clean both classes in the same way, or balance the cue between them."
)
_FEW_VALUES = 12


def _counts(*marks: str) -> dict[str, Callable[[str], Any]]:
    return {f"count of {mark}": lambda text, mark=mark: text.count(mark) for mark in marks}  # type: ignore[misc]


_TEXT_FORM: dict[str, dict[str, Callable[[str], Any]]] = {
    "spacing": {
        "leading space": lambda text: text[:1].isspace(),
        "trailing space": lambda text: text[-1:].isspace(),
        "double space": lambda text: "  " in text,
        "line break": lambda text: "\n" in text,
        "tab or unusual space": lambda text: bool(_ODD_SPACE.search(text)),
    },
    "length": {"characters": len, "words": lambda text: len(text.split())},
    "case": {
        "capital first": lambda text: text.lstrip()[:1].isupper(),
        "capitals": lambda text: text != text.lower(),
        "word in capitals": lambda text: any(w.isupper() and len(w) > 1 for w in text.split()),
        "share of capitals": lambda text: sum(map(str.isupper, text)) / max(len(text), 1),
    },
    "punctuation": {
        **_counts("!", "?", ".", ",", ":", ";", '"', "'", "#", "@", "(", "-", "*", "&", "/", "~"),
        **_counts("...", "…", "’", "“"),
        "last mark": lambda text: "" if (end := text.rstrip()[-1:]).isalnum() else end,
        "character outside ASCII": lambda text: bool(_OUTSIDE_ASCII.search(text)),
    },
}


def table_cues(samples: Sequence[Sample], positions: Sequence[int]) -> Iterator[Cue]:
    """The cues that need no file opened. `positions` are the rows' places in their splits."""
    yield from _text_cues(samples)
    yield from _presence_cues(samples)
    yield from _source_cues(samples)
    yield from _bookkeeping_cues(samples, positions)
    for column in dict.fromkeys(name for sample in samples for name in sample.extra):
        yield from value_cue(
            f"column.{column.strip() or '(unnamed)'}",
            [sample.extra.get(column) for sample in samples],
            f"The column {column!r} gives the label away, or the classes differ in it.",
            "Keep it from the model. If it tells where rows came from, cross-validate with "
            f"`columns` group={column} `protocol` group.",
        )


def value_cue(
    name: str, cells: Sequence[Any], meaning: str, remedy: str, only_present: bool = False
) -> Iterator[Cue]:
    """A cue from values of any type: as categories and, where there are many, in order."""
    texts = [None if is_blank(cell) else cell_text(cell)[:300].strip() for cell in cells]
    distinct = set(texts) - {None} if only_present else set(texts)
    if len(distinct) < 2:
        return
    rules: list[Rule] = []
    if len(distinct) <= max(_FEW_VALUES, 0.7 * sum(text is not None for text in texts)):
        rules.append(ByCategory(texts))
    if len(distinct) > _FEW_VALUES:
        numeric = all(_NUMBER.fullmatch(text) for text in distinct if text)
        in_order = ByThresholds(_ordered(name.partition(".")[2] or name, texts, numeric))
        rules.insert(0 if numeric else len(rules), in_order)
    applies = [text is not None for text in texts] if only_present else None
    yield Cue(name, rules, meaning, remedy, applies)


def _ordered(name: str, texts: Sequence[str | None], numeric: bool) -> Mapping[str, Sequence[Any]]:
    """Sort order finds ranges and prefixes; the last character finds suffixes and parity."""
    if not numeric:
        return {
            name: texts,
            "last character": [text and text[-1] for text in texts],
            "length": [text and len(text) for text in texts],
        }
    numbers = [text and (int(text) if text.isdigit() else float(text)) for text in texts]
    odd = [number % 2 == 1 if isinstance(number, int) else None for number in numbers]
    return {name: numbers, "odd number": odd}


def _text_cues(samples: Sequence[Sample]) -> Iterator[Cue]:
    has_text = [sample.has("text") for sample in samples]
    if not any(has_text):
        return
    texts = [sample.text or "" for sample in samples]
    for name, measures in _TEXT_FORM.items():
        features = {label: list(map(measure, texts)) for label, measure in measures.items()}
        remedy = _COLLECTED_APART
        if name == "spacing":
            remedy = "Collapse white space before any model sees the text, as deadpan's do."
        meaning = f"The {name} of the raw text tells the classes apart, whatever the words say."
        yield Cue(f"text.{name}", [ByThresholds(features)], meaning, remedy, has_text)
    yield Cue(
        "text.token",
        [ByToken([_TOKEN.findall(text.lower()) for text in texts])],
        "One token tells the classes apart. It may be the marker by which the rows were collected.",
        "If it is a marker, remove it from every text. If it is ordinary language, take its score "
        "as a floor for any model.",
        has_text,
    )


def _presence_cues(samples: Sequence[Sample]) -> Iterator[Cue]:
    for modality in MODALITIES:
        yield from value_cue(
            f"{modality}.present",
            [f"{'with' if sample.has(modality) else 'no'} {modality}" for sample in samples],
            f"Merely having {modality} predicts the label, so a model can learn that and not "
            "its content.",
            f"Get {modality} for both classes, or leave it out with `modalities`.",
        )
    yield from value_cue(
        "context.length",
        [len(sample.context) or None for sample in samples],
        "The number of context turns tells the classes apart.",
        "Give both classes the same amount of context.",
        only_present=True,
    )


def _source_cues(samples: Sequence[Sample]) -> Iterator[Cue]:
    sources = {"speaker": list(map(speaker_of, samples)), "group": [s.group for s in samples]}
    for name, values in sources.items():
        if len(set(values)) < 2:
            continue
        yield Cue(
            name,
            [ByCategory(values)],
            f"The label depends on the {name}, so a model scores by recognising the {name} from "
            "words, voice or looks.",
            f"Judge models on unseen {name}s: `protocol` {name}.",
        )


def _bookkeeping_cues(samples: Sequence[Sample], positions: Sequence[int]) -> Iterator[Cue]:
    yield from value_cue(
        "id",
        [sample.id for sample in samples],
        "Ids predict the label: the classes come from different times or sources, and so differ "
        "in more than sarcasm.",
        "Keep ids from the model, and test on data that was collected separately.",
    )
    for medium in MEDIA:
        sources = [getattr(sample, medium) for sample in samples]
        paths = [os.fspath(s) if isinstance(s, str | os.PathLike) else None for s in sources]
        shared = len(os.path.commonpath(named)) if (named := _alike(paths)) else 0
        yield from value_cue(
            f"{medium}.name",
            [path and path[shared:].lstrip(os.sep) for path in paths],
            f"The {medium} files' names or folders predict the label.",
            "Keep names from the model and from annotators, and check that both classes share "
            "their sources.",
            only_present=True,
        )
    order = {"position": positions} | {
        f"position modulo {period}": [position % period for position in positions]
        for period in (2, 3, 4, 5)
    }
    yield Cue(
        "row.order",
        [ByThresholds(order)],
        "The rows are ordered by label, so the head of the file is not a fair sample of it.",
        "Shuffle before you sample, batch or split.",
        within_split=True,
    )


def _alike(paths: Sequence[str | None]) -> list[str]:
    """The paths, if all are absolute: only then do they surely have a folder in common."""
    named = [path for path in paths if path]
    return named if all(map(os.path.isabs, named)) else []
