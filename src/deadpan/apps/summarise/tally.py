"""One pass over a scored table: sums for each group, and its most sarcastic rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deadpan.apps.summarise.scored import Rows, Scored
from deadpan.apps.summarise.shares import Sums
from deadpan.errors import InputError
from deadpan.io.dates import DateReader

PERIODS = ("day", "week", "month")
# The rows with a sentiment and its total; then the same for the positive ones that were flagged.
FEELINGS = ("felt", "feeling", "suspect", "suspect_feeling")
SUMS = (*Sums._fields, *FEELINGS)
EXAMPLES, SUSPECTS = 3, 50


class Key(NamedTuple):
    column: str
    period: str | None = None

    @classmethod
    def parse(cls, text: str, scored: Scored) -> "Key":
        """`product`, or `created_at:week`."""
        name, colon, period = text.rpartition(":")
        if not colon or text in scored.table.columns:
            return cls(scored.column(text, "`by`"))
        if period.lower() not in PERIODS:
            raise InputError(f"`by` {text}: a date is grouped by {', '.join(PERIODS)}")
        return cls(scored.column(name, "`by`"), period.lower())

    def __str__(self) -> str:
        return f"{self.column} ({self.period})" if self.period else self.column


@dataclass
class Tally:
    keys: Sequence[Key]
    cells: pa.Table  # a row for each combination of the keys, which are named "0", "1", ...
    examples: pa.Table  # the keys, `probability` and `text`
    suspects: list[dict[str, object]] = field(default_factory=list)
    unscored: int = 0
    doubtful: int = 0

    def by(self, places: Sequence[int]) -> dict[tuple[str, ...], dict[str, float]]:
        """The sums for each combination of the keys at `places`."""
        names = list(map(str, places))
        rows = _summed(self.cells, names).to_pylist()
        return {tuple(row.pop(name) for name in names): row for row in rows}


def tally(scored: Scored, keys: Sequence[Key], order: str | None, with_texts: bool) -> Tally:
    """Memory grows with the count of groups, and not with that of rows."""
    names = [str(place) for place in range(len(keys))]
    plain = [name for name, key in zip(names, keys, strict=True) if not key.period]
    text = scored.roles.get("text") if with_texts or scored.sentiment else None
    above = scored.positive_above if scored.sentiment else np.inf
    cells = examples = suspects = None
    unscored = doubtful = 0
    readers = {key.column: DateReader(order) for key in keys if key.period}
    for column, reader in readers.items():
        reader.learn(c for rows in scored.batches([column]) for c in rows.cells[column].to_pylist())
    for rows in scored.batches([*(key.column for key in keys), *filter(None, [text])]):
        judged = ~np.isnan(rows.probabilities)
        unscored, doubtful = unscored + (~judged).sum(), doubtful + rows.doubtful.sum()
        groups = {name: _group(rows, key, readers) for name, key in zip(names, keys, strict=True)}
        suspect = rows.flagged & (rows.sentiments > above)
        cells = _summed(
            _joined(cells, pa.table(groups | _terms(rows, suspect)).filter(judged)), names
        )
        shown = pa.table(
            {name: groups[name] for name in plain}
            | {
                "probability": rows.probabilities,
                "sentiment": rows.sentiments,
                "row": rows.places + 1,
            }
            | {"text": rows.cells[text] if text else pa.repeat("", len(judged))}
        )
        clear = rows.flagged & ~rows.doubtful & with_texts
        examples = _best(_joined(examples, shown.filter(clear)), plain, EXAMPLES)
        suspects = _best(_joined(suspects, shown.filter(suspect)), [], SUSPECTS)
    if cells is None or examples is None or suspects is None or not any(cells["rows"].to_pylist()):
        raise InputError(f"{scored.table.name} has no row with a verdict")
    listed = suspects.select(["row", "probability", "sentiment", "text"]).to_pylist()
    return Tally(keys, cells, examples, listed, int(unscored), int(doubtful))


def _group(rows: Rows, key: Key, readers: dict[str, DateReader]) -> pa.Array:
    cells = pc.utf8_trim_whitespace(rows.cells[key.column])
    if not key.period:
        return cells
    return pa.array([_period(cell, key, readers[key.column]) for cell in cells.to_pylist()])


def _period(cell: str, key: Key, reader: DateReader) -> str:
    """The ISO day, the Monday of its week, or its month as 2024-05."""
    try:
        day = reader(cell)
    except InputError as error:
        raise InputError(str(error).replace(" is not", f" in {key.column!r} is not")) from None
    if day and key.period == "week":
        day -= timedelta(day.weekday())
    return day.isoformat()[: 7 if key.period == "month" else 10] if day else ""


def _terms(rows: Rows, suspect: np.ndarray) -> dict[str, np.ndarray]:
    p, y, feeling = map(np.nan_to_num, (rows.probabilities, rows.labels, rows.sentiments))
    checked, felt = ~np.isnan(rows.labels), ~np.isnan(rows.sentiments)
    terms = [np.ones(len(p)), rows.flagged, p, p**2, checked, y, checked * p, checked * p**2]
    terms += [y * p, y * p**2, felt, feeling, suspect, suspect * feeling]
    return {name: term.astype(float) for name, term in zip(SUMS, terms, strict=True)}


def _joined(so_far: pa.Table | None, more: pa.Table) -> pa.Table:
    return more if so_far is None else pa.concat_tables([so_far.select(more.column_names), more])


def _summed(table: pa.Table, names: list[str]) -> pa.Table:
    summed = table.group_by(names, use_threads=False).aggregate([(name, "sum") for name in SUMS])
    return summed.rename_columns([name.removesuffix("_sum") for name in summed.column_names])


def _best(table: pa.Table, names: list[str], count: int) -> pa.Table:
    """The `count` most probable rows of each group."""
    if not len(table):
        return table
    table = table.sort_by([*((name, "ascending") for name in names), ("probability", "descending")])
    # In sorted rows, one is past the count if that so many places earlier is of the same group.
    past = np.arange(len(table)) >= count
    for name in names:
        past[count:] &= np.array(
            pc.equal(table[name][count:], table[name][: max(len(table) - count, 0)]), bool
        )
    return table.filter(~past)
