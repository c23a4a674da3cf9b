"""A verdict for each row of a data set, as a file: written by `evaluate`, read by `compare`."""

import math
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from deadpan.data.grouping import plain_text
from deadpan.data.labelled import Dataset
from deadpan.errors import InputError
from deadpan.evaluation.evaluate import Evaluation
from deadpan.files import PathLike
from deadpan.io.cells import parse_label, parse_number, to_sample
from deadpan.io.columns import fold_name
from deadpan.io.encoding import unless_unicode
from deadpan.io.prose import is_blank
from deadpan.io.tables import Row, read_table, write_table
from deadpan.sample import Sample

# By the `id()` of each sample: its probability, which is NaN where none is given, and its verdict.
Verdicts = dict[int, tuple[float, bool]]

_NAMES = {
    "probability": ("sarcasm_probability", "probability", "prob", "score"),
    "predicted": ("sarcasm_predicted", "predicted", "prediction", "pred"),
    "id": ("id",),
    "text": ("text",),
    "label": ("label",),
}


def write_predictions(evaluation: Evaluation, path: PathLike) -> None:
    columns = [_NAMES[role][0] for role in ("id", "text", "label", "probability", "predicted")]
    rows = [
        dict(zip(columns, (s.id, s.text, s.label, p, int(p >= evaluation.threshold)), strict=True))
        for s, p in zip(evaluation.samples, evaluation.probabilities.tolist(), strict=True)
    ]
    write_table(path, columns, rows)


def read_predictions(
    path: PathLike, wanted: Sequence[Sample], dataset: Dataset, encoding: str | None
) -> Verdicts:
    """Rows are matched by id, else by text, else by their order."""
    hints = [name for names in _NAMES.values() for name in names]
    table = read_table(path, hints, encoding=unless_unicode(path, encoding))
    folded = {fold_name(column): column for column in table.columns}
    found = {role: [folded[n] for n in names if n in folded] for role, names in _NAMES.items()}
    columns = {role: names[0] for role, names in found.items() if names}
    if not columns.keys() & {"probability", "predicted"}:
        raise InputError(f"{path} has no column called probability or prediction; add one")
    rows = list(table)
    names: dict[str, str] = {role: columns[role] for role in ("id", "text") if role in columns}
    theirs = [to_sample(row.cells, names, None, extra=False) for row in rows]
    verdicts, asked = {}, set(map(id, wanted))
    for row, sample in zip(rows, _matched(theirs, wanted, dataset, path), strict=True):
        try:
            if id(sample) in asked and sample and (verdict := _verdict(row, columns, sample)):
                verdicts[id(sample)] = verdict
        except InputError as error:
            raise InputError(f"{path}, row {row.number}: {error}") from None
    return verdicts


def _matched(
    theirs: Sequence[Sample], wanted: Sequence[Sample], dataset: Dataset, path: PathLike
) -> Sequence[Sample | None]:
    keys: list[Callable[[Sample], Any]] = [
        lambda sample: sample.id,
        lambda sample: unicodedata.normalize("NFC", plain_text(sample)),
    ]
    for key in keys:
        waiting: dict[Any, deque[Sample]] = defaultdict(deque)
        for sample in wanted:
            waiting[key(sample)].append(sample)
        if all(map(key, wanted)) and any(key(sample) in waiting for sample in theirs):
            return [queue.popleft() if (queue := waiting[key(s)]) else None for s in theirs]
    has_keys = any(any(map(key, theirs)) and any(map(key, wanted)) for key in keys)
    if len(theirs) == len(wanted) and not has_keys:
        return wanted
    raise InputError(
        f"the {len(theirs):,} rows of {path} do not match the {len(wanted):,} to compare in "
        f"{dataset.name}; give it their id or text, or one row for each, in their order"
    )


def _verdict(row: Row, columns: dict[str, str], sample: Sample) -> tuple[float, bool] | None:
    if row.fault:
        raise InputError(row.fault)
    cells = {role: c for role, name in columns.items() if not is_blank(c := row.cells.get(name))}
    if "label" in cells and parse_label(cells["label"]) != sample.label:
        raise InputError("its label is not that of the row which it matches; check the order")
    probability = math.nan
    if "probability" in cells:
        with suppress(ValueError):
            probability = parse_number(cells["probability"])
        if not 0 <= probability <= 1:
            raise InputError(f"{cells['probability']!r} is not a probability; use 0 to 1")
    if "predicted" in cells:
        return probability, bool(parse_label(cells["predicted"]))
    return (probability, probability >= 0.5) if "probability" in cells else None
