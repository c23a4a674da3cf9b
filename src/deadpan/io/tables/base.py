"""What every table format gives: named columns and a stream of rows."""

import json
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Collection, Iterator
from datetime import date, time
from itertools import islice
from typing import Any, NamedTuple

from deadpan.io.encoding import InputFile

SAMPLED_ROWS = 200


class Row(NamedTuple):
    """`number` is the one that a spreadsheet or editor shows. `fault` says why a row is unfit."""

    number: int
    cells: dict[str, Any]
    fault: str | None = None


class Table(ABC):
    """A table on disk. Each iteration streams it anew, and fails if the file has changed.

    `hints` are column names to expect besides the usual ones; they help to find the header.
    `part` names a workbook's sheet, or the path of the records in JSON. `header` is the number
    of a grid's header row, or 0 if it has none; by default it is found.
    """

    columns: list[str]
    nested_columns: Collection[str] = ()  # those of `records`, in a format that can nest
    row_count: int | None = None  # known once it has been read to its end

    def __init__(
        self,
        file: InputFile,
        hints: Collection[str] = (),
        part: str | None = None,
        header: str | None = None,
    ) -> None:
        self.file, self.name, self.part, self._given_header = file, file.name, part, header
        self.path = file.path
        self.sheets: list[str] = []
        self.choices: list[str] = []  # what was decided for the user, who should be told
        self.unread: list[str] = []  # other parts that may hold posts
        # Passed over by the latest iteration. Notices include messages that have no words.
        self.blank_rows = self.notices = 0
        self._head: list[Row] | None = None
        self._read_layout(hints)

    @abstractmethod
    def _read_layout(self, hints: Collection[str]) -> None: ...

    @abstractmethod
    def _read_rows(self) -> Iterator[Row]: ...

    def records(self) -> Iterator[Row]:
        """The rows before nested fields are flattened."""
        self.blank_rows = self.notices = count = 0
        for row in self._read_rows():
            count += 1
            yield row
        self.file.check_unchanged()
        self.row_count = count

    def flat(self, row: Row) -> Row:
        """One of `records`, with a cell for each of `columns`."""
        return row

    def __iter__(self) -> Iterator[Row]:
        return map(self.flat, self.records()) if self.nested_columns else self.records()

    def head(self) -> list[dict[str, Any]]:
        """The cells of the first rows, which show what each column holds."""
        if self._head is None:
            self._head = list(islice(self, SAMPLED_ROWS))
        return [row.cells for row in self._head]

    def skim(self) -> Iterator[Row]:
        """All rows, from the head if that holds them. It frees the head, as tables may be many."""
        head, self._head = self._head, None
        return iter(head if head is not None and len(head) == self.row_count else self)

    def count(self) -> int:
        return sum(1 for _ in self.records()) if self.row_count is None else self.row_count


def cell_text(cell: Any) -> str:
    """A cell of any type, for a format that holds only text."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, (bool, list, tuple, dict)):
        return json.dumps(cell, ensure_ascii=False, default=cell_text)
    if isinstance(cell, bytes):
        return b64encode(cell).decode()
    return cell.isoformat() if isinstance(cell, (date, time)) else str(cell)
