"""Tables that are a grid of cells (CSV, xlsx): finding the header, and naming each row's cells."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from deadpan.data.columns import KNOWN_NAMES, USUAL_NAMES, distinct_names, fold_name
from deadpan.data.tables.base import Row, Table, cell_text, is_blank
from deadpan.errors import InputError

HEAD_ROWS = 60
Record = tuple[Sequence[Any], str | None]  # cells, and what is wrong with them
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Header(NamedTuple):
    """Where the header is. `strength` compares readings of one file: more is likelier."""

    position: int
    strength: tuple[int, ...]


def find_header(head: Sequence[Sequence[Any]], hints: Collection[str]) -> Header | None:
    """The first row that names columns; failing that, the first of the commonest width."""
    rows = {
        position: [fold_name(cell_text(cell)[:200]) for cell in row]
        for position, row in enumerate(head)
        if not all(map(is_blank, row))
    }
    if not rows:
        return None
    hinted = {fold_name(hint) for hint in hints} - {""}
    filled = {position: sum(map(bool, row)) for position, row in rows.items()}
    named = [
        Header(position, (len(hinted & set(row)), len(KNOWN_NAMES & set(row)), len(row)))
        for position, row in rows.items()
        if (hinted | KNOWN_NAMES) & set(row)
        and (position == min(rows) or not _is_data(row, rows.values(), hinted))
    ]
    if named:
        most_hints = max(header.strength[0] for header in named)
        named = [header for header in named if header.strength[0] == most_hints]
        first = named[0]
        if filled[first.position] > 1:
            return first
        # A lone "Sarcasm" or "Text" is a title if a fuller header follows.
        return next((header for header in named if sum(header.strength[:2]) > 1), first)
    width, rows_of_width = Counter(filled.values()).most_common(1)[0]
    position = next(position for position in rows if filled[position] >= min(width, 2))
    return Header(position, (0, 0, rows_of_width if width > 1 else 0))


def _is_data(row: list[str], rows: Collection[list[str]], hinted: set[str]) -> bool:
    """Whether a column's name is here only as a value, such as the label "sarcastic"."""
    if hinted & set(row):
        return False
    places = [
        place
        for place, cell in enumerate(row)
        if cell in KNOWN_NAMES and cell not in USUAL_NAMES["label"]
    ]
    if len(places) != 1 or set(USUAL_NAMES["label"]) & set(row):
        return not places
    place = places[0]
    recurs = any(other != row and other[place : place + 1] == [row[place]] for other in rows)
    return recurs or any(_NUMBER.fullmatch(cell) for cell in row)


class GridTable(Table):
    _joiner = ","

    @abstractmethod
    def _records(self) -> Iterator[Record]: ...

    def _take_header(self, head: Sequence[Sequence[Any]], header: Header | None) -> None:
        if header is None:
            raise InputError(f"{self.name} is empty; a table needs a header and rows")
        self._header_number = header.position + 1
        self._header = list(head[header.position])
        names = [cell_text(cell) for cell in self._header]
        below = head[header.position + 1 :]
        while is_blank(names[-1]) and all(
            len(row) < len(names) or is_blank(row[len(names) - 1]) for row in below
        ):
            names.pop()
        self.columns = distinct_names(names)

    def __iter__(self) -> Iterator[Row]:
        columns, width = self.columns, len(self.columns)
        self.blank_rows = 0
        for number, (cells, fault) in enumerate(self._records(), 1):
            if number <= self._header_number:
                continue
            # A lone empty string is how CSV writers mark an empty cell in a one-column table.
            if all(map(is_blank, cells)) and not (width == 1 and cells == [""]):
                self.blank_rows += 1
                continue
            if len(cells) < width:
                cells = [*cells, *[None] * (width - len(cells))]
            elif len(cells) > width and not all(map(is_blank, cells[width:])):
                fault = fault or (
                    f"{len(cells)} cells under a header of {width}; "
                    f"quote any cell that holds {self._joiner!r}, or name every column"
                )
                overflow = self._joiner.join(map(cell_text, cells[width - 1 :]))
                cells = [*cells[: width - 1], overflow]
            yield Row(number, dict(zip(columns, cells, strict=False)), fault)
