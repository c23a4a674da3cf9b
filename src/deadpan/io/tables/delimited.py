"""CSV, TSV and plain text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import SimpleNamespace
from typing import Any, NamedTuple, TextIO

from deadpan.io.tables.base import cell_text
from deadpan.io.tables.grid import HEAD_ROWS, GridTable, Record
from deadpan.io.tables.header import Head, Header, find_header

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # a noncharacter: in a one-column table, commas belong to the text
_LONGEST_CELL = 1 << 27
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]+')  # Excel's own first line
_QUOTED = re.compile(r' "(?:[^"]|"")*+"')
# A spreadsheet takes such a cell for a formula, unless a ' stands before it. Any ' that the text
# has there gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(?![-+]\d[\d.,]*(?:[eE][-+]?\d+|%)?\Z)(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_GUARD = re.compile(r"'\W")
_COMMA_LOCALE = re.compile(r"[-+]?\d[\d.]*,\d+ ?[%€]?|\d\d\.\d\d\.\d{4}(?: [\d:]+)?")
_DECIMAL_POINT = re.compile(r"[-+]?\d+\.(?:\d\d?|\d{4,})")


class Dialect(NamedTuple):
    delimiter: str = ","
    encoding: str = "utf-8"
    ending: str = "\n"
    decimal: str = "."
    first_line: str = ""  # Excel's `sep=`


class DelimitedTable(GridTable):
    """Also plain text with one post a line, which is a table of one column."""

    _padded = _literal = _guarded = False

    def _read_layout(self, hints: Collection[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        first = next(self.file.lines(""), "")
        self._declared = _DECLARED.fullmatch(first)
        head = self._read_header(hints, self.file.suffix)
        cells = [cell for row in head[self._last_header :] for cell in row]
        # Where no formula is left bare, the ' before one is a guard and not the writer's.
        bare = (cell for cell in cells if _FORMULA.match(cell) and not cell.startswith("'"))
        self._guarded = not self._literal and not any(bare)
        self.columns = [self._unguarded(name) for name in self.columns]
        has_commas = self._joiner != "," and any(map(_COMMA_LOCALE.fullmatch, cells))
        # A code page may not hold all that is added, and a spreadsheet opens UTF-8 by its BOM.
        self.dialect = Dialect(
            self._joiner,
            self.file.encoding if self.file.encoding in ("utf-8", "utf-16") else "utf-8-sig",
            "\r\n" if first.endswith("\r\n") else "\n",
            "," if has_commas and not any(map(_DECIMAL_POINT.fullmatch, cells)) else ".",
            first if self._declared else "",
        )

    def _read_header(self, hints: Collection[str], suffix: str) -> Head:
        order = (
            self._declared[1] if self._declared else "\t,;|" if suffix == ".tsv" else _DELIMITERS
        )
        heads = {delimiter: self._first_rows(delimiter) for delimiter in order}
        headers = {
            mark: found
            for mark, head in heads.items()
            if (found := find_header(head, hints)) and _separates(mark, head, found, suffix)
        }
        best = max(headers, key=lambda mark: headers[mark].strength, default=None)
        if best is None:
            self._literal = suffix == ".txt"
            head = self._first_rows(_NO_DELIMITER)
            header = find_header(head, hints)
            if header and self._literal:  # any line may be a post, even one that reads "Text"
                first = next(n for n, row in enumerate(head) if row and row[0].strip())
                header = Header(first, (), absent=head[first][0].strip() not in ("text", *hints))
            self._take_header(head, header)
            return head
        head, header = heads[best], headers[best]
        is_wide = len(head[header.position]) > 1
        # A table typed as `a, b` has a space after every delimiter; otherwise spaces are data.
        self._padded = is_wide and _always_spaced(best, head[header.position :])
        self._take_header(head := self._first_rows(best) if self._padded else head, header)
        self._joiner, self.delimiter = best, best if is_wide or header.absent else _NO_DELIMITER
        return head

    def _first_rows(self, delimiter: str) -> list[Sequence[str]]:
        self.delimiter = delimiter
        return [cells for cells, _ in islice(self._cells(), HEAD_ROWS)]

    def _cells(self) -> Iterator[Record]:
        lines, taken = self.file.lines(""), list[str]()
        if self._declared:
            next(lines)
            yield [], None  # a blank row, so that the numbers stay an editor's
        returned: deque[str] = deque()

        def source() -> Iterator[str]:
            """Notes the lines of the current record, so that they can be read again."""
            while (line := returned.popleft() if returned else next(lines, None)) is not None:
                taken.append(line)
                yield line

        quoting: Any = csv.QUOTE_NONE if self._literal else csv.QUOTE_MINIMAL
        options: Any = {"delimiter": self.delimiter, "skipinitialspace": self._padded}
        while True:
            try:
                for cells in csv.reader(source(), quoting=quoting, strict=True, **options):
                    if self._guarded and (len(taken) > 1 or _GUARD.search(taken[0])):
                        cells = list(map(self._unguarded, cells))
                    taken.clear()
                    if cells != ["\x1a"]:  # the end-of-file mark of DOS
                        yield cells, None
                return
            except csv.Error:
                returned.extendleft(reversed(taken[1:]))
                yield self._stray_quote(taken[0])
                taken.clear()

    def _unguarded(self, cell: str) -> str:
        return cell[1:] if self._guarded and cell[:1] == "'" and _FORMULA.match(cell) else cell

    def _stray_quote(self, line: str) -> Record:
        """Read one line whose quotes are not CSV's, so that they swallow no other row."""
        line = line.rstrip("\r\n")
        mark = re.escape(self.delimiter)
        found = re.findall(rf'(?:"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}', line + self.delimiter)
        cells = [quoted.replace('""', '"') or bare for quoted, bare in found]
        if line.count('"') % 2 and self.delimiter != "\t":
            return cells, 'a quote is opened and never closed; close it, or write it as ""'
        return cells, None


def _separates(mark: str, head: Head, header: Header, suffix: str) -> bool:
    """Whether `mark` parts columns, and is not the punctuation of one post a line."""
    rows = [row for row in head[header.position :] if any(map(str.strip, row))]
    if header.is_named:
        is_first = not any(any(map(str.strip, row)) for row in head[: header.position])
        if len(rows[0]) == 1:
            return suffix != ".txt"
        if sum(header.strength[:2]) > 1 or is_first or not _always_spaced(mark, rows[:1]):
            return True
    width, count = Counter(map(len, rows)).most_common(1)[0]
    trailing = len(rows) > 1 and not any(row[-1] for row in rows)
    return width > 1 and count >= 0.8 * len(rows) and (trailing or not _always_spaced(mark, rows))


def _always_spaced(mark: str, rows: Head) -> bool:
    bare = _QUOTED.sub(" _", "\n".join(mark.join(c.replace(mark, "") for c in row) for row in rows))
    return not re.search(rf"{re.escape(mark)}[^ \n]", bare)


def write_delimited(
    file: TextIO,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    dialect: Dialect,
    spreadsheet_safe: bool,
) -> None:
    def text_of(cell: Any) -> str:
        if type(cell) is float:
            return str(cell).replace(".", dialect.decimal)
        text = cell_text(cell)
        return f"'{text}" if spreadsheet_safe and _FORMULA.match(text) else text

    def line_of(row: Mapping[str, Any]) -> list[Any]:
        """Most cells need no call: csv itself writes None, whole numbers and ordinary text."""
        return [
            cell
            if cell is None or type(cell) is int or (type(cell) is str and cell[:1].isalnum())
            else text_of(cell)
            for cell in map(row.get, columns)
        ]

    # csv quotes a carriage return only if its own line ending has one.
    lines = SimpleNamespace(write=lambda line: file.write(line[:-2] + dialect.ending))
    writer = csv.writer(lines, delimiter=dialect.delimiter, lineterminator="\r\n")
    file.write(dialect.first_line)
    writer.writerow(map(text_of, columns))
    writer.writerows(map(line_of, rows))
