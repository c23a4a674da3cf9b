"""A table that `score` wrote, read as batches of numbers."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deadpan.apps.score.results import COLUMNS, PREDICTED, PROBABILITY, WARNING
from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.io.cells import name_of, parse_label
from deadpan.io.columns import INPUT_ROLES, find_roles, named_column
from deadpan.io.prose import is_blank
from deadpan.io.tables import Table, open_table
from deadpan.io.tables.batches import Batch, text_batches

ROW = "sarcasm_row"  # in a sample to label: the row's place in the scored table, from 1
_FEELINGS = {"positive": 1, "pos": 1, "neutral": 0, "neu": 0, "mixed": 0, "negative": -1, "neg": -1}
_STARS = re.compile(r"([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(?:stars?|/\s*\d+|out of \d+(?: stars)?)?")


@dataclass
class Rows:
    """A batch. NaN stands for an empty cell."""

    places: np.ndarray  # counted from 0
    cells: Batch
    probabilities: np.ndarray
    flagged: np.ndarray
    labels: np.ndarray
    sentiments: np.ndarray
    doubtful: np.ndarray


class Scored:
    def __init__(
        self,
        path: PathLike,
        columns: Mapping[str, str],
        sentiment: str | None = None,
        labels: PathLike | None = None,
    ) -> None:
        """`labels` is a sample of its rows that has since been labelled."""
        self.table = table = open_table(path, columns)
        if not {PROBABILITY, PREDICTED} <= {*table.columns}:
            raise InputError(f"{path} has no {PROBABILITY}; run `deadpan score` on it first")
        own = [name for name in table.columns if name not in COLUMNS]
        chosen = {role: name for role, name in columns.items() if role in ("text", "label")}
        self.roles: Mapping[str, str] = {}
        with suppress(InputError):  # the text is only shown, so a table may do without one
            self.roles = find_roles(own, chosen, table.name, INPUT_ROLES, table.head())
        if chosen.get("text"):
            self.column(chosen["text"], "`columns` text")
        self.label = None if labels else _label_column(table, chosen)
        self.sentiment = sentiment and self.column(sentiment, "`sentiment`")
        self._given_labels = _labels_by_place(labels, self.roles.get("text")) if labels else {}

    def column(self, name: str, purpose: str) -> str:
        return named_column(self.table.columns, purpose, name, self.table.name)

    def batches(self, more: Sequence[str] = ()) -> Iterator[Rows]:
        """`more` are further columns, which come as text."""
        warning = WARNING if WARNING in self.table.columns else None
        text = self.roles.get("text") if self._given_labels else None
        wanted = filter(None, [PROBABILITY, PREDICTED, self.label, self.sentiment, warning, text])
        start = 0
        for cells in text_batches(self.table, [*wanted, *more]):
            places = start + np.arange(len(cells[PROBABILITY]))
            start += len(places)
            labels = self._numbers(cells, places, self.label, parse_label)
            if self._given_labels:
                self._add_given_labels(labels, places, cells[text] if text else None)
            yield Rows(
                places,
                cells,
                self._numbers(cells, places, PROBABILITY, _probability),
                self._numbers(cells, places, PREDICTED, parse_label) == 1,
                labels,
                self._numbers(cells, places, self.sentiment, _sentiment),
                np.array(pc.not_equal(cells[warning], "")) if warning else places < 0,
            )
        if max(self._given_labels, default=-1) >= start:
            raise self._other_table()

    def _add_given_labels(self, labels: np.ndarray, places: np.ndarray, texts: pa.Array) -> None:
        for at in np.flatnonzero(np.isin(places, list(self._given_labels))):
            labels[at], drawn = self._given_labels[int(places[at])]
            if drawn is not None and _letters(drawn) not in _letters(texts[at].as_py()):
                raise self._other_table()

    def _other_table(self) -> InputError:
        return InputError(
            f"the rows of `labels` were not drawn from {self.table.name} as it is now; "
            "give the table that the sample came from"
        )

    def _numbers(
        self, cells: Batch, places: np.ndarray, column: str | None, parse: Callable[[str], float]
    ) -> np.ndarray:
        if not column:
            return np.full(len(places), np.nan)
        texts = pc.utf8_trim_whitespace(cells[column])
        if parse is not parse_label:
            with suppress(pa.ArrowInvalid):
                filled = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64())
                values = filled.to_numpy(zero_copy_only=False, writable=True)
                if parse is _sentiment or not ((values < 0) | (values > 1)).any():
                    return values
        coded, meanings = texts.dictionary_encode(), []
        for text in coded.dictionary.to_pylist():
            try:
                meanings.append(parse(text) if text else np.nan)
            except InputError as error:
                place = int(places[pc.index(texts, text).as_py()])
                row = next(islice(self.table, place, None)).number
                remedy = ", or leave it out with `columns` label=" if column == self.label else ""
                raise InputError(
                    f"{self.table.name}, row {row}, {column!r}: {error}{remedy}"
                ) from None
        return np.array(meanings, dtype=float)[coded.indices.to_numpy()]

    @cached_property
    def positive_above(self) -> float:
        """The sentiment above which a row is positive, on the scale that it seems to have."""
        low = high = 0.0
        for rows in self.batches():
            low = min(low, np.nanmin(rows.sentiments, initial=0))
            high = max(high, np.nanmax(rows.sentiments, initial=0))
        middles = {1: 0.5, 5: 3.0, 10: 6.0}  # by the top of the scale
        return 0.0 if low < 0 else next((m for top, m in middles.items() if high <= top), 60.0)


def _label_column(table: Table, chosen: Mapping[str, str]) -> str | None:
    stand_in = {"text": PROBABILITY}  # roles are only found for a table with content
    return find_roles(table.columns, {**chosen, **stand_in}, table.name, ("text", "label")).get(
        "label"
    )


def _labels_by_place(path: PathLike, text: str | None) -> dict[int, tuple[int, str | None]]:
    """Each with its text, by which a changed table is noticed."""
    table = open_table(path)
    if ROW not in table.columns or "label" not in table.columns:
        raise InputError(f"{path} needs the columns {ROW} and label; draw it with `sample`")
    labels = {}
    for number, cells, _ in table:
        if not is_blank(cells["label"]):
            try:
                drawn = cells.get(text or "")
                known = drawn if isinstance(drawn, str) and not drawn.startswith("[") else None
                labels[int(name_of(cells[ROW])) - 1] = parse_label(cells["label"]), known
            except ValueError as error:
                raise InputError(f"{path}, row {number}: {error}") from None
    if not labels:
        raise InputError(f"{path} has no labels yet; write 1 or 0 in its column label")
    return labels


def _letters(text: str) -> str:
    """What survives a spreadsheet."""
    return re.sub(r"[^a-zA-Z]", "", text)[:20]


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text.replace(",", "."))) <= 1:
            return value
    raise InputError(f"{text[:40]!r} is not a probability; score the table again")


def _sentiment(text: str) -> float:
    if (word := text.casefold()) in _FEELINGS:
        return _FEELINGS[word]
    if match := _STARS.fullmatch(word):
        return float(match[1].replace(",", "."))
    if word in ("na", "n/a", "null", "none", "nan"):
        return np.nan
    raise InputError(
        f"{text[:40]!r} is no sentiment; give a number, or positive, neutral or negative"
    )
