"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import date, time
from itertools import islice
from math import isfinite
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import openpyxl
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.writer.excel import ExcelWriter
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import iterparse

from deadpan.errors import InputError, warn
from deadpan.files import naming_full_disk
from deadpan.io.columns import fold_name
from deadpan.io.prose import word_count
from deadpan.io.tables.base import cell_text
from deadpan.io.tables.grid import HEAD_ROWS, GridTable, Record
from deadpan.io.tables.header import Head, Header, find_header
from deadpan.io.text_column import Naming, naming_of
from deadpan.limits import WORKBOOK_MB

MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_767
_EXACT_DIGITS = 15
# XML cannot hold these, so workbooks spell them _xHHHH_, and an underscore that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_FORMULA = re.compile(r"=(?:[A-Z][A-Z0-9._]*\(|\$?[A-Z]{1,3}\$?\d|\"\"|'?[\w ]+'?!\$?[A-Z])")
_SPELLED = re.compile(r"_x(00[01][0-9A-F]|005F|D[89A-F][0-9A-F]{2}|FFF[EF])_")


class XlsxTable(GridTable):
    """The sheet that is named, or else the visible one that holds the most prose."""

    def _read_layout(self, hints: Collection[str]) -> None:
        with self._workbook(values=True) as book:
            heads = {
                sheet.title: [list(map(_value, row)) for row in islice(_rows(sheet), HEAD_ROWS)]
                for sheet in book.worksheets
                if sheet.sheet_state == "visible" or self.part
            }
            self.sheet_parts = {sheet.title: sheet._worksheet_path for sheet in book.worksheets}
        headers = {title: found for title in heads if (found := find_header(heads[title], hints))}
        self.sheets = list(headers)
        worth = {title: _worth(heads[title], header) for title, header in headers.items()}
        self.sheet = self._named(list(heads)) or max(worth, key=worth.__getitem__, default="")
        if len(headers) > 1:
            self.choices.append(f"the sheet is {self.sheet!r}")
        if (others := [title for title in headers if title != self.sheet]) and not self.part:
            listed = ", ".join(map(repr, others))
            self.unread = [
                f"only the sheet {self.sheet!r} is read, not {listed}; `sheet` picks one"
            ]
        self._take_header(heads.get(self.sheet, []), headers.get(self.sheet))

    def _named(self, titles: list[str]) -> str | None:
        if self.part is None:
            return None
        matches = [title for title in titles if fold_name(title) == fold_name(self.part)]
        if not matches and self.part.isdecimal():
            matches = titles[int(self.part) - 1 : int(self.part)]
        if not matches:
            listed = ", ".join(map(repr, titles))
            raise InputError(f"{self.name} has no sheet {self.part!r}; choose one of {listed}")
        return matches[0]

    def _cells(self) -> Iterator[Record]:
        """A formula gives its saved value. An error, such as #N/A, gives an empty cell."""
        with ExitStack() as stack:
            book = stack.enter_context(self._workbook(values=False))
            calculated = None
            for index, row in enumerate(_rows(book[self.sheet])):
                if calculated is None and any(cell.data_type == "f" for cell in row):
                    values = stack.enter_context(self._workbook(values=True))
                    calculated = islice(_rows(values[self.sheet]), index, None)
                saved = row if calculated is None else next(calculated)
                yield [_value(*pair) for pair in zip(saved, row, strict=True)], None

    @contextmanager
    def _workbook(self, values: bool) -> Iterator[openpyxl.Workbook]:
        try:
            with self.file.open_bytes() as file:
                reader = _SheetReader(file, read_only=True, data_only=values)
                parts = reader.archive.infolist()
                WORKBOOK_MB.check(sum(part.file_size for part in parts) / 1e6, self.name)
                reader.read()
                with closing(reader.wb):
                    yield reader.wb
        except InputError:
            raise
        except Exception as error:  # openpyxl passes on whatever zip and XML parsers raise
            raise InputError(
                f"{self.name} is not a readable xlsx workbook ({error}); save it as xlsx or CSV"
            ) from None


class _SheetReader(ExcelReader):
    """openpyxl deletes the x005F_ of a shared string, and then no one can tell what was spelled."""

    def read_strings(self) -> None:
        super().read_strings()
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as file:
                nodes = (node for _, node in iterparse(file) if node.tag.endswith("}si"))
                for index, node in enumerate(nodes):
                    if "x005F_" in "".join(node.itertext()):
                        self.shared_strings[index] = Text.from_tree(node).content
                    node.clear()


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # many writers declare them wrongly
    return sheet.iter_rows()


def _worth(head: Head, header: Header) -> tuple[int, bool, int]:
    """Columns that the user named; whether a text column is named; the words below the header."""
    names = [cell_text(cell) for cell in head[header.position]]
    named = not header.absent and any(naming_of(name) != Naming.UNKNOWN for name in names)
    words = sum(word_count(cell) for row in head[header.position + 1 :] for cell in row)
    return header.strength[0], named, words


def _value(saved: Any, written: Any = None) -> Any:
    value = None if saved.data_type == "e" else saved.value
    # Some writers store any text that starts with = as a formula, which is never calculated.
    never_calculated = saved.data_type == "n" and value is None and written is not None
    if never_calculated and isinstance(written.value, str) and not _FORMULA.match(written.value):
        value = written.value
    if isinstance(value, str) and "_x" in value:
        return _SPELLED.sub(lambda code: chr(int(code[1], 16)), value)
    return value


def spelled(text: str) -> str:
    return _UNWRITABLE.sub(lambda char: f"_x{ord(char[0]):04X}_", text)


def check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"xlsx holds at most {MOST_ROWS:,} rows; write CSV or Parquet instead")


def write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with new_workbook(path) as book:
        sheet = book.create_sheet("Sheet1")
        sheet.freeze_panes = "A2"
        sheet.append([sheet_cell(sheet, column) for column in columns])
        for count, row in enumerate(rows, 1):
            check_size(count)
            sheet.append([sheet_cell(sheet, row.get(column)) for column in columns])


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """Yield a workbook whose rows are streamed, and write it on success."""
    book = openpyxl.Workbook(write_only=True)
    try:
        with naming_full_disk(gettempdir()):  # where openpyxl gathers the rows
            yield book
            for sheet in book.worksheets:
                sheet.close()
    except BaseException:
        # Left open, their streams would each print a traceback as Python ends.
        for stream in (each for sheet in book.worksheets for each in (sheet._rows, sheet._writer)):
            with suppress(Exception):
                stream.close()
        raise
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        ExcelWriter(book, archive).write_data()


def styled_cell(sheet: Any, value: Any) -> Any:
    """A cell that can be given a font or a format."""
    cell = sheet_cell(sheet, value)
    return cell if isinstance(cell, Cell) else WriteOnlyCell(sheet, cell)


def sheet_cell(sheet: Any, value: Any) -> Any:
    if value is None or value == "":
        return None
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, int) and abs(value) < 10**_EXACT_DIGITS:
        return value
    if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
        return value
    text = spelled(cell_text(value))
    if len(text) > _LONGEST_CELL:
        warn(f"xlsx cuts a cell at {_LONGEST_CELL:,} characters; CSV and Parquet keep it whole")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula
    return cell
