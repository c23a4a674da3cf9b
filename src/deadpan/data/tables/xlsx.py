"""Excel workbooks."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date, time
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from deadpan.data.tables.base import cell_text
from deadpan.data.tables.grid import HEAD_ROWS, GridTable, Record, find_header
from deadpan.errors import InputError, warn

_MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_767
_EXACT_DIGITS = 15
# XML cannot hold these, so workbooks spell them _xHHHH_.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_SPELLED = re.compile(r"_x(00[01][0-9A-F]|D[89A-F][0-9A-F]{2}|FFF[EF])_")


class XlsxTable(GridTable):
    """The first sheet whose header names a known column."""

    def _read_layout(self, hints: Collection[str]) -> None:
        with self._workbook(values=True) as book:
            heads = {
                sheet.title: list(islice(_rows(sheet), HEAD_ROWS))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
        headers = {title: found for title in heads if (found := find_header(heads[title], hints))}
        known = [title for title, header in headers.items() if any(header.strength[:2])]
        self._sheet = next(iter(known or headers), "")
        self._take_header(heads.get(self._sheet, []), headers.get(self._sheet))
        if len(known) > 1:
            warn(f"{self.name}: only the sheet {known[0]!r} is read; save {known[1]!r} on its own")

    def _records(self) -> Iterator[Record]:
        """A formula gives its saved value, or its own text if it was never calculated."""
        with ExitStack() as stack:
            book = stack.enter_context(self._workbook(values=False))
            calculated = None
            for index, cells in enumerate(_rows(book[self._sheet])):
                if calculated is None and any(map(_is_formula, cells)):
                    values = stack.enter_context(self._workbook(values=True))
                    calculated = islice(_rows(values[self._sheet]), index, None)
                if calculated is not None:
                    cells = [
                        getattr(written, "text", written) if value is None else value
                        for written, value in zip(cells, next(calculated), strict=True)
                    ]
                yield [_unspell(cell) for cell in cells], None

    @contextmanager
    def _workbook(self, values: bool) -> Iterator[openpyxl.Workbook]:
        try:
            with (
                self.path.open("rb") as file,
                closing(openpyxl.load_workbook(file, read_only=True, data_only=values)) as book,
            ):
                yield book
        except InputError:
            raise
        except Exception as error:  # openpyxl passes on whatever zip and XML parsers raise
            raise InputError(
                f"{self.name} is not a readable xlsx workbook ({error}); save it as xlsx or CSV"
            ) from None


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # many writers declare them wrongly
    return sheet.iter_rows(values_only=True)


def _is_formula(cell: Any) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")


def _unspell(cell: Any) -> Any:
    if isinstance(cell, str) and "_x" in cell:
        return _SPELLED.sub(lambda code: chr(int(code[1], 16)), cell)
    return cell


def check_size(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise InputError(f"xlsx holds at most {_MOST_ROWS:,} rows; write CSV or Parquet instead")


def write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    try:
        sheet.append([_cell(sheet, column) for column in columns])
        for count, row in enumerate(rows, 1):
            check_size(count)
            sheet.append([_cell(sheet, row.get(column)) for column in columns])
    except BaseException:
        sheet.close()
        raise
    book.save(path)


def _cell(sheet: Any, value: Any) -> Any:
    if value is None or value == "":
        return None
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, int) and abs(value) < 10**_EXACT_DIGITS:
        return value
    if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
        return value
    text = _UNWRITABLE.sub(lambda char: f"_x{ord(char[0]):04X}_", cell_text(value))
    if len(text) > _LONGEST_CELL:
        warn(f"xlsx cuts a cell at {_LONGEST_CELL:,} characters; CSV and Parquet keep it whole")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula
    return cell
