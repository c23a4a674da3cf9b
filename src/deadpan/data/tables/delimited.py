"""CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TextIO

from deadpan.data.tables.base import cell_text
from deadpan.data.tables.grid import HEAD_ROWS, GridTable, Record, find_header
from deadpan.media.encoding import open_text

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # a noncharacter: in a one-column table, commas belong to the text
_LONGEST_CELL = 1 << 27
_QUOTED = re.compile(r' "(?:[^"]|"")*+"')
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


class DelimitedTable(GridTable):
    _padded = False

    def _read_layout(self, hints: Collection[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        with open_text(self.path, newline="") as file:
            self._encoding, self._errors = file.encoding, file.errors
        order = "\t,;|" if self.path.suffix.lower() == ".tsv" else _DELIMITERS
        heads = {delimiter: self._head(delimiter) for delimiter in order}
        headers = {delimiter: find_header(head, hints) for delimiter, head in heads.items()}
        best = max(order, key=lambda mark: found.strength if (found := headers[mark]) else ())
        head, header = heads[best], headers[best]
        self._take_header(head, header)
        self._joiner = best
        self._delimiter = best if len(self._header) > 1 else _NO_DELIMITER
        # A table typed as `a, b` has a space after every delimiter; otherwise spaces are data.
        rows = head[self._header_number - 1 :]
        bare = _QUOTED.sub(" _", "\n".join(map(best.join, rows)))
        self._padded = len(self._header) > 1 and not re.search(rf"{re.escape(best)}[^ \n]", bare)
        if self._padded:
            self._take_header(self._head(best), header)

    def _head(self, delimiter: str) -> list[Sequence[str]]:
        self._delimiter = delimiter
        return [cells for cells, _ in islice(self._records(), HEAD_ROWS)]

    def _records(self) -> Iterator[Record]:
        with self.path.open(encoding=self._encoding, errors=self._errors, newline="") as file:
            lines = _Lines(file)
            reader = csv.reader(
                lines, delimiter=self._delimiter, skipinitialspace=self._padded, strict=True
            )
            while True:
                lines.taken.clear()
                try:
                    cells = next(reader, None)
                except csv.Error:
                    yield self._stray_quote(lines.keep_first())
                    continue
                if cells is None:
                    return
                if cells != ["\x1a"]:  # the end-of-file mark of DOS
                    yield cells, None

    def _stray_quote(self, line: str) -> Record:
        """Read one line whose quotes are not CSV's, so that they swallow no other row."""
        line = line.rstrip("\r\n")
        mark = re.escape(self._delimiter)
        found = re.findall(rf'(?:"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}', line + self._delimiter)
        cells = [quoted.replace('""', '"') or bare for quoted, bare in found]
        if line.count('"') % 2 and self._delimiter != "\t":
            return cells, 'a quote is opened and never closed; close it, or write it as ""'
        return cells, None


class _Lines:
    """The lines of a file; those read for the current record can be put back."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._returned: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._file)
        self.taken.append(line)
        return line

    def keep_first(self) -> str:
        self._returned.extendleft(reversed(self.taken[1:]))
        return self.taken[0]


def write_delimited(
    file: TextIO,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    delimiter: str,
    spreadsheet_safe: bool,
) -> None:
    render = _inert_text if spreadsheet_safe else cell_text
    # csv quotes a carriage return only if its own line ending has one.
    writer = csv.writer(_UnixEndings(file), delimiter=delimiter, lineterminator="\r\n")
    writer.writerow(map(render, columns))
    writer.writerows([render(row.get(column)) for column in columns] for row in rows)


class _UnixEndings:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, record: str) -> None:
        self._file.write(record[:-2] + "\n")


def _inert_text(cell: Any) -> str:
    text = cell_text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text
