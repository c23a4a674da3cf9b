"""CSV, TSV and plain text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TextIO

from deadpan.io.compressed import inner_suffix
from deadpan.io.encoding import bounded_lines, open_text
from deadpan.io.tables.base import cell_text
from deadpan.io.tables.grid import HEAD_ROWS, GridTable, Record
from deadpan.io.tables.header import Head, Header, find_header

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # a noncharacter: in a one-column table, commas belong to the text
_LONGEST_CELL = 1 << 27
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]+')  # Excel's own first line
_QUOTED = re.compile(r' "(?:[^"]|"")*+"')
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


class Dialect(NamedTuple):
    delimiter: str
    encoding: str


class DelimitedTable(GridTable):
    """Also plain text with one post a line, which is a table of one column."""

    _padded = _literal = False

    def _read_layout(self, hints: Collection[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        with open_text(self.path, newline="") as file:
            self.encoding, declared = file.encoding, _DECLARED.fullmatch(file.readline(16))
        suffix = inner_suffix(self.path)
        self._declared = declared and declared[1]
        order = self._declared or ("\t,;|" if suffix == ".tsv" else _DELIMITERS)
        heads = {delimiter: self._head(delimiter) for delimiter in order}
        headers = {
            mark: found
            for mark, head in heads.items()
            if (found := find_header(head, hints)) and _separates(mark, head, found, suffix)
        }
        best = max(headers, key=lambda mark: headers[mark].strength, default=None)
        if best is None:
            self._read_lines(hints, suffix)
            return
        head, header = heads[best], headers[best]
        self._take_header(head, header)
        self._joiner = best
        self.delimiter = best if len(self._header) > 1 or not self.header_number else _NO_DELIMITER
        # A table typed as `a, b` has a space after every delimiter; otherwise spaces are data.
        self._padded = len(self._header) > 1 and _always_spaced(best, head[header.position :])
        if self._padded:
            self.choices.clear()
            self._take_header(self._head(best), header)

    def _read_lines(self, hints: Collection[str], suffix: str) -> None:
        self._literal = suffix == ".txt"
        head = self._head(_NO_DELIMITER)
        header = find_header(head, hints)
        if header and self._literal:  # any line may be a post, even one that reads "Text"
            first = next(n for n, row in enumerate(head) if row and row[0].strip())
            header = Header(first, (), absent=head[first][0].strip() not in ("text", *hints))
        self._take_header(head, header)

    @property
    def dialect(self) -> Dialect:
        """How to write it so that a spreadsheet opens it as before."""
        keeps = self.encoding in ("utf-8", "utf-8-sig", "utf-16")
        return Dialect(self._joiner, self.encoding if keeps else "utf-8-sig")

    @property
    def is_regular(self) -> bool:
        """Whether any CSV parser finds the same cells in it."""
        plain = not (self._padded or self._literal) and self.delimiter != _NO_DELIMITER
        return plain and self.header_number == 1 and self.encoding.startswith("utf-8")

    def _head(self, delimiter: str) -> list[Sequence[str]]:
        self.delimiter = delimiter
        return [cells for cells, _ in islice(self._records(), HEAD_ROWS)]

    def _records(self) -> Iterator[Record]:
        with open_text(self.path, "", self.encoding) as file:
            lines = _Lines(bounded_lines(file, self.name))
            if self._declared:
                next(lines)
                yield [], None  # a blank row, so that the numbers stay an editor's
            quoting: Any = csv.QUOTE_NONE if self._literal else csv.QUOTE_MINIMAL
            options = {"delimiter": self.delimiter, "skipinitialspace": self._padded}
            reader = csv.reader(lines, quoting=quoting, strict=True, **options)  # type: ignore[arg-type]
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


class _Lines:
    """The lines of a file; those read for the current record can be put back."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._file = lines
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
