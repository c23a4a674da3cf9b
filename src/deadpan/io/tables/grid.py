"""Tables that are a grid of cells (CSV, xlsx): naming each row's cells."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from deadpan.errors import InputError
from deadpan.io.columns import distinct_names
from deadpan.io.prose import is_blank
from deadpan.io.tables.base import Row, Table, cell_text
from deadpan.io.tables.header import Header, survey_rows

HEAD_ROWS = 60
Record = tuple[Sequence[Any], str | None]  # cells, and what is wrong with them


class GridTable(Table):
    _joiner = ","

    @abstractmethod
    def _cells(self) -> Iterator[Record]: ...

    def _take_header(self, head: Sequence[Sequence[Any]], header: Header | None) -> None:
        if header is None:
            raise InputError(f"{self.name} is empty; a table needs a header and rows")
        if given := self._given_header:
            rows = {str(n): row for n, row in enumerate(head, 1) if not all(map(is_blank, row))}
            if given != "0" and given not in rows:
                raise InputError(
                    f"{self.name}: the header cannot be row {given}; give the number of one of "
                    "the first rows that is not blank, or 0 if it has no header"
                )
            header = Header(max(int(given) - 1, 0), (), absent=given == "0")
        self.header_number = 0 if header.absent else header.position + 1  # as a spreadsheet counts
        self._header = list(head[header.position])
        if header.absent:
            width = max(place for row in head for place, c in enumerate(row, 1) if not is_blank(c))
            self._header = [f"column {n + 1}" for n in range(width)] if width > 1 else ["text"]
            self.choices.append("it has no header")
        elif above := sum(not all(map(is_blank, row)) for row in head[: header.position]):
            self.choices.append(f"the header is row {self.header_number}, under {above} of title")
        names = [cell_text(cell) for cell in self._header]
        below = head[header.position + 1 :]
        self._last_header = self.header_number
        if not header.absent and (more := survey_rows(names, below)):
            self._last_header += more
            self.choices.append(f"the survey's answers begin in row {self._last_header + 1}")
        while is_blank(names[-1]) and all(
            len(row) < len(names) or is_blank(row[len(names) - 1]) for row in below
        ):
            names.pop()
        self.columns = distinct_names(names)

    def _read_rows(self) -> Iterator[Row]:
        columns, width = self.columns, len(self.columns)
        for number, (cells, fault) in islice(enumerate(self._cells(), 1), self._last_header, None):
            # A lone empty string is how CSV writers mark an empty cell in a one-column table.
            is_empty = (not cells or is_blank(cells[0])) and all(map(is_blank, cells))
            if is_empty and not (width == 1 and cells == [""]):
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
