"""Rows that repeat: within a split, across splits, and in a second data set."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from deadpan.data.grouping import plain_text
from deadpan.data.labelled import Dataset
from deadpan.evaluation.audit.files import Inspections
from deadpan.evaluation.audit.findings import Finding, Kind, counted
from deadpan.sample import Sample

Keys = Sequence[Hashable | None]
_EXAMPLES = 5
_SERIOUS_SHARE = 0.01
_WORD = re.compile(r"\w+")


class _Repeats:
    """The rows that share each key: a text, or a file's hash."""

    def __init__(self, dataset: Dataset, content: str, keys: Keys) -> None:
        self._dataset, self._samples = dataset, dataset.samples
        self._content, self._keys = content, keys
        self._thing = "text" if content == "text" else f"{content} file"

    def _rows_by_key(self, rows: Sequence[int] | np.ndarray) -> dict[Hashable, list[int]]:
        found = defaultdict(list)
        for row in rows:
            if self._keys[row]:
                found[self._keys[row]].append(int(row))
        return dict(found)

    def across(self, splits: Mapping[str, np.ndarray]) -> Iterator[Finding]:
        # The last pair first: train and test matter most.
        pairs = sorted(combinations(splits, 2), key=lambda pair: pair != ("train", "test"))
        for earlier, later in pairs:
            seen = self._rows_by_key(splits[earlier])
            copies = {
                int(row): seen[key] for row in splits[later] if (key := self._keys[row]) in seen
            }
            if copies:
                shared = self._tally(copies)
                exact = {self._samples[row].text for row in splits[earlier]}
                verbatim = [row for row in copies if self._samples[row].text in exact]
                if self._content == "text" and len(verbatim) < len(copies):
                    shared += f", or {self._tally(verbatim)} with case and spacing counted"
                yield self._finding(
                    f"duplicates.{self._content}.{earlier}_{later}",
                    "duplicates",
                    copies,
                    splits[later],
                    f"{later} shares with {earlier} {shared}",
                    f"A model can answer those rows from memory, so its {later} score is too high.",
                    f"Remove them from {earlier}, or report the score without them.",
                    later,
                )

    def within(self, splits: Mapping[str, np.ndarray]) -> Iterator[Finding]:
        clusters = [rows for split in splits.values() for rows in self._rows_by_key(split).values()]
        if copies := {row: rows[:1] for rows in clusters for row in rows[1:]}:
            yield self._finding(
                f"duplicates.{self._content}",
                "duplicates",
                copies,
                range(len(self._samples)),
                f"{self._thing}s repeat within a split in {counted(len(copies), 'row')}",
                "Repeats weigh more in training and in scores, and leak through a random split.",
                "Keep one of each, or keep repeats together when you split.",
                "all",
            )

    def conflicts(self) -> Iterator[Finding]:
        labels = [sample.label for sample in self._samples]
        copies: dict[int, list[int]] = {}
        for first, *others in self._rows_by_key(range(len(labels))).values():
            copies |= {row: [first] for row in others if labels[row] != labels[first]}
        if copies:
            distinct = len({self._keys[row] for row in copies})
            yield self._finding(
                f"conflicting_labels.{self._content}",
                "conflict",
                copies,
                range(len(labels)),
                f"both labels are given to {counted(distinct, self._thing)}",
                f"Either a label is wrong, or it rests on more than the {self._content}.",
                "Look at those rows; relabel or drop the ones that nothing else tells apart.",
                "all",
            )

    def _tally(self, rows: Collection[int]) -> str:
        distinct = len({self._keys[row] for row in rows})
        return f"{counted(distinct, self._thing)} ({counted(len(rows), 'row')})"

    def _finding(
        self,
        cue: str,
        kind: Kind,
        copies: Mapping[int, list[int]],
        rows: Sequence[int] | np.ndarray,
        evidence: str,
        meaning: str,
        remedy: str,
        split: str,
    ) -> Finding:
        samples, locate = self._samples, self._dataset.locate
        remembered = {
            row: Counter(samples[other].label for other in others[:99]).most_common(1)[0][0]
            for row, others in copies.items()
        }
        accuracy, majority = _copying_accuracy(samples, rows, remembered)
        examples = [
            f"{locate(samples[row])} and {locate(samples[copies[row][0]])}"
            for row in list(copies)[:_EXAMPLES]
        ]
        return Finding(
            cue,
            kind,
            serious=len(copies) >= _SERIOUS_SHARE * len(rows),
            evidence=f"{evidence}; first at {examples[0]}",
            meaning=meaning,
            remedy=remedy,
            rows=len(rows),
            accuracy=accuracy,
            majority=majority,
            measured=f"{split}, copying the label of the earlier row",
            details={
                "count": len(copies),
                "distinct": len({self._keys[row] for row in copies}),
                "examples": examples,
            },
        )


def _copying_accuracy(
    samples: Sequence[Sample],
    rows: Sequence[int] | np.ndarray,
    remembered: Mapping[int, int | None],
) -> tuple[float, float]:
    """Accuracy of a remembered label where there is one, else the majority; and the majority's."""
    commonest, count = Counter(samples[row].label for row in rows).most_common(1)[0]
    right = sum(samples[row].label == remembered.get(int(row), commonest) for row in rows)
    return right / len(rows), count / len(rows)


def leaked_texts(dataset: Dataset, splits: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    return _Repeats(dataset, "text", list(map(plain_text, dataset.samples))).across(splits)


def duplicate_findings(
    dataset: Dataset, splits: Mapping[str, np.ndarray], inspections: Inspections
) -> Iterator[Finding]:
    contents: dict[str, Keys] = {"text": list(map(plain_text, dataset.samples))}
    contents |= {medium: [file.digest for file in files] for medium, files in inspections.items()}
    for content, keys in contents.items():
        repeats = _Repeats(dataset, content, keys)
        yield from repeats.across(splits)
        yield from repeats.within(splits)
        yield from repeats.conflicts()


def overlap_finding(
    dataset: Dataset, inspections: Inspections, other: Dataset, other_inspections: Inspections
) -> Iterator[Finding]:
    """Rows match by their words, by a file's content, or by an id that something confirms."""
    samples, others = dataset.samples, other.samples
    by_id = {sample.id: sample for sample in others if sample.id}
    known = {
        key: sample
        for row, sample in enumerate(others)
        for key in _identities(sample, row, other_inspections)
    }
    matches = {}
    for row, sample in enumerate(samples):
        twin = by_id.get(sample.id or "")
        if twin is None or not _confirms_id(sample, twin):
            found = (known.get(key) for key in _identities(sample, row, inspections))
            twin = next(filter(None, found), None)
        if twin is not None:
            matches[row] = twin
    if not matches:
        return
    remembered = {row: twin.label for row, twin in matches.items() if twin.label is not None}
    accuracy, majority = _copying_accuracy(samples, range(len(samples)), remembered)
    differ = sum(samples[row].label != label for row, label in remembered.items())
    examples = [
        f"{dataset.locate(samples[row])} and {other.locate(matches[row])}"
        for row in list(matches)[:_EXAMPLES]
    ]
    yield Finding(
        "overlap",
        "overlap",
        serious=len(matches) >= _SERIOUS_SHARE * len(samples),
        evidence=f"{len(matches):,} of {len(samples):,} rows are also in {other.name}, "
        f"{differ:,} of them with the other label",
        meaning="A model trained on one has seen part of the other.",
        remedy="Do not train on one and test on the other, unless you remove the shared rows.",
        rows=len(samples),
        accuracy=accuracy,
        majority=majority,
        measured=f"all, copying the label from {other.name}",
        details={"against": other.name, "count": len(matches), "examples": examples},
    )


def _words(sample: Sample) -> list[str]:
    return _WORD.findall(plain_text(sample))


def _identities(sample: Sample, row: int, inspections: Inspections) -> Iterator[Hashable]:
    yield from filter(None, (files[row].digest for files in inspections.values()))
    if text := "".join(_words(sample)) or plain_text(sample):
        yield "text", text


def _confirms_id(sample: Sample, other: Sample) -> bool:
    """Transcripts get corrected and cut anew, so half of the words, context included, will do."""
    if re.fullmatch(r"\D*\d{1,9}", sample.id or ""):  # a serial number, which any table has
        return False
    ours, theirs = (
        {*_words(each), *(w for turn in each.context for w in _WORD.findall(turn.text.casefold()))}
        for each in (sample, other)
    )
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs)) > 0
