"""A table that `score` wrote, read with a person's labels in the place of its verdicts."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from deadpan.apps.review.overruling import judged_words, overruled, row_key
from deadpan.apps.score.results import (
    COLUMNS,
    JUDGED_TEXT,
    OVERRULED,
    PREDICTED,
    PROBABILITY,
    SENTIMENT,
)
from deadpan.errors import InputError, warn
from deadpan.files import PathLike
from deadpan.io.cells import parse_label, parse_number, parse_sentiment
from deadpan.io.columns import INPUT_ROLES, find_roles, named_column
from deadpan.io.tables import open_table

_Value = TypeVar("_Value")
_EMPTY = ("", "NA", "NaN", "nan")  # as R and NumPy write a missing value


class ScoredRow(NamedTuple):
    place: int  # counted from 0
    number: int  # as a spreadsheet shows it
    cells: dict[str, Any]
    probability: float | None = None  # the detector's own; None where there is no verdict
    flagged: bool = False
    sentiment: str | None = None


class Scored:
    """`by_key` and `by_place` are labels that overrule verdicts; the second wins."""

    def __init__(self, path: PathLike, columns: Mapping[str, str]) -> None:
        self.path, self.named_encoding = Path(path), columns.get("encoding")
        self.table = table = open_table(path, {**columns, "verdict": PROBABILITY})
        if not {PROBABILITY, PREDICTED} <= {*table.columns}:
            raise InputError(f"{path} has no {PROBABILITY}; run `deadpan score` on it first")
        for message in table.unread:
            warn(f"{table.name}: {message}")
        self.own_columns = [name for name in table.columns if name not in COLUMNS]
        chosen = {role: name for role, name in columns.items() if role in (*INPUT_ROLES, "title")}
        self.roles: Mapping[str, str] = {}
        with suppress(InputError):  # the text is only shown, so a table may do without one
            self.roles = find_roles(self.own_columns, chosen, table.name, INPUT_ROLES, table.head())
        if "text" not in self.roles and JUDGED_TEXT in table.columns:
            with_words = [*self.own_columns, JUDGED_TEXT], chosen | {"text": JUDGED_TEXT}
            self.roles = find_roles(*with_words, table.name, INPUT_ROLES, table.head())
        if chosen.get("text"):
            self.column(chosen["text"], "`columns` text")
        self.by_key: Mapping[str, int] = {}
        self.by_place: dict[int, int] = {}

    def column(self, name: str, purpose: str) -> str:
        return named_column(self.table.columns, purpose, name, self.table.name)

    def words(self, row: ScoredRow) -> str:
        return judged_words(row.cells, self.roles)

    def key(self, row: ScoredRow) -> str:
        return row_key(row.cells, self.roles)

    def __iter__(self) -> Iterator[ScoredRow]:
        for place, (number, cells, _) in enumerate(self.table):
            row = ScoredRow(place, number, cells)
            own = OVERRULED if cells.get(OVERRULED) not in (None, *_EMPTY) else PROBABILITY
            if (probability := self.value(row, own, _probability)) is None:
                yield row
                continue
            flagged = self.value(row, PREDICTED, _flag)
            label = self.by_place.get(place)
            if label is None and self.by_key:
                label = self.by_key.get(self.key(row))
            if label is not None and flagged is not None:
                row = row._replace(cells=cells | overruled(cells, self.roles, label))
                flagged = label
            sentiment = self.value(row, SENTIMENT, _sentiment)
            yield ScoredRow(place, number, row.cells, probability, bool(flagged), sentiment)

    def shown_probability(self, row: ScoredRow) -> float:
        """That of the verdict as it stands, which a label may have overruled."""
        return self.value(row, PROBABILITY, _probability) or 0.0

    def at(self, places: Collection[int]) -> dict[int, ScoredRow]:
        wanted = {*places}
        return {row.place: row for row in self if row.place in wanted} if wanted else {}

    def value(self, row: ScoredRow, column: str, parse: Callable[[Any], _Value]) -> _Value | None:
        """A cell's meaning, or None if it is empty."""
        cell = row.cells.get(column)
        if cell is None or cell != cell or (isinstance(cell, str) and cell.strip() in _EMPTY):
            return None
        try:
            return parse(cell)
        except InputError as error:
            raise InputError(f"{self.table.name}, row {row.number}, {column!r}: {error}") from None


_flag, _sentiment = lru_cache(16)(parse_label), lru_cache(16)(parse_sentiment)


def _probability(cell: Any) -> float:
    with suppress(ValueError):
        if 0 <= (value := parse_number(cell)) <= 1:
            return value
    raise InputError(f"{str(cell)[:40]!r} is not a probability; score the table again")
