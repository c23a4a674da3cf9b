"""What every table format gives: named columns and a stream of rows."""

import json
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Collection, Iterator
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

SAMPLED_ROWS = 200


class Row(NamedTuple):
    """`number` is the one that a spreadsheet or editor shows. `fault` says why a row is unfit."""

    number: int
    cells: dict[str, Any]
    fault: str | None = None


class Table(ABC):
    """A table on disk. Each iteration streams it anew.

    `hints` are column names to expect besides the usual ones; they help to find the header.
    `part` names a workbook's sheet, or the path of the records in JSON. `header` is the number
    of a grid's header row, or 0 if it has none; by default it is found.
    """

    columns: list[str]
    nested_columns: Collection[str] = ()  # those of `records`, in a format that can nest

    def __init__(
        self,
        path: Path,
        hints: Collection[str] = (),
        part: str | None = None,
        header: str | None = None,
    ) -> None:
        self.path, self.part, self._given_header = path, part, header
        self.sheets: list[str] = []
        self.name = str(path)
        self.choices: list[str] = []  # what was decided for the user, who should be told
        self.unread: list[str] = []  # other parts that may hold posts
        self.blank_rows = 0  # skipped by the latest iteration
        self._read_layout(hints)

    @abstractmethod
    def _read_layout(self, hints: Collection[str]) -> None: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Row]: ...

    def records(self) -> Iterator[Row]:
        """The rows before nested fields are flattened."""
        return iter(self)

    def head(self) -> list[dict[str, Any]]:
        """The cells of the first rows, which show what each column holds."""
        return [row.cells for row in islice(self, SAMPLED_ROWS)]

    def count(self) -> int:
        return sum(1 for _ in self)


def cell_text(cell: Any) -> str:
    """A cell of any type, for a format that holds only text."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool | list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=cell_text)
    if isinstance(cell, bytes):
        return b64encode(cell).decode()
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
