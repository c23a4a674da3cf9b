"""JSON and JSON Lines."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, zip_longest
from pathlib import PurePath
from typing import Any, TextIO

from deadpan.errors import InputError, LimitError
from deadpan.io.columns import HEADER_NAMES, fold_name
from deadpan.io.conversations.messages import are_messages, chat_name, is_notice, message_cells
from deadpan.io.safe_json import DECODER, parse_json
from deadpan.io.tables.base import SAMPLED_ROWS, Row, Table, cell_text
from deadpan.io.tables.json_records import SAMPLED, choose_records, flatten, select
from deadpan.io.tables.json_scanner import CHUNK, Scanner
from deadpan.io.text_column import may_be_posts


class JsonTable(Table):
    """The records at one path, flattened: in lines, an array, or pages and wrappers of them."""

    def _read_layout(self, hints: Collection[str]) -> None:
        self._names = HEADER_NAMES | {fold_name(hint) for hint in hints}
        with self.file.open_text() as file:
            self._by_line = self._is_line_delimited(file.read(CHUNK))
        self._path, self._keyed, self._chat = self.part or "", False, None
        roots = self._roots()
        if self.part is None and not self._keyed:
            self._path, others = choose_records(roots, [hint for hint in hints if hint], self.name)
            self.choices += [f"the rows are the list {self._path!r}"] if self._path else []
            self.unread = [f"the list {path!r} is not read; `records` picks it" for path in others]
        first = [
            flatten(r) for r in islice(select(roots, self._path), SAMPLED) if isinstance(r, dict)
        ]
        if are_messages(self._path, first):
            self._chat = (len(roots) == 1 and chat_name(flatten(roots[0]))) or self._stem
        # Any object may bring a new key, so the columns are known only after a whole pass.
        keys: dict[str, Any] = {}
        nested: dict[str, Any] = {}
        head: list[Row] = []
        first_fault = None
        for record in self.records():
            keys |= (row := self.flat(record)).cells
            nested |= record.cells
            head += [row] if len(head) < SAMPLED_ROWS else []
            first_fault = first_fault or (
                row.fault and f"{self.name}, row {row.number}: {row.fault}"
            )
        if not keys and self.part:
            raise InputError(f"{self.name} has no records at {self.part!r}; check `records`")
        if not keys and not self.notices:
            raise InputError(first_fault or f"{self.name} is empty; give one object for each row")
        self.columns, self.nested_columns, self._head = list(keys) or ["text"], list(nested), head

    @property
    def _stem(self) -> str:
        return PurePath(self.name).stem

    def _roots(self) -> list[Any]:
        if self._by_line:
            return [row.cells for row in islice(self._lines(), SAMPLED)]
        with self.file.open_text() as file:
            scanner = Scanner(file, self.name)
            if (mark := next(scanner.documents(), "")) != "{":
                return scanner.first_items() if mark == "[" else []
            root = scanner.outline()
        self._keyed = self.part is None and self._unwrap(root) is not None
        if self._keyed:
            self.file.check_as_one_record()
        return [root]

    def _is_line_delimited(self, head: str) -> bool:
        lines = [line.strip() for line in head.split("\n") if line.strip()]
        if not lines or lines[0] == "{" or (lines[0][0] == "[" and lines[0][-1] != "]"):
            return False
        if self.file.suffix in (".jsonl", ".ndjson"):
            return len(lines) > 1 or len(head) == CHUNK
        return len(lines) > 1 and lines[0][0] == lines[1][0] == "{" and lines[0][-1] == "}"

    def flat(self, row: Row) -> Row:
        is_nested = dict in map(type, row.cells.values())
        return Row(row.number, flatten(row.cells), row.fault) if is_nested else row

    def _read_rows(self) -> Iterator[Row]:
        """In pages of records, the records are what is counted."""
        if self._by_line and not self._path and self._chat is None:  # as most are
            return self._lines()
        return self._rows_in_holders()

    def _rows_in_holders(self) -> Iterator[Row]:
        for row, holder in self._line_rows() if self._by_line else self._item_rows():
            if self._chat is None or row.fault:
                yield row
            elif is_notice(cells := flatten(row.cells)):
                self.notices += 1
            else:
                added = message_cells(cells, chat_name(flatten(holder)) or self._chat)
                yield Row(row.number, row.cells | added)

    def _line_rows(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        numbers = count(1)
        for line in self._lines():
            if not self._path:
                yield line, {}
            elif line.fault:
                yield Row(next(numbers), {}, f"line {line.number}: {line.fault}"), {}
            else:
                holder = {"id": line.number} | line.cells
                yield from ((_as_row(next(numbers), r), holder) for r in select(holder, self._path))

    def _item_rows(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        numbers = count(1)
        with self.file.open_text() as file:
            scanner = Scanner(file, self.name)
            for mark in scanner.documents():
                if self._keyed and mark == "{":
                    value = scanner.outline(most=sys.maxsize)
                    items = self._unwrap(value) or [value]
                else:
                    items = scanner.records(self._path)
                yield from ((_as_row(next(numbers), item), scanner.holder) for item in items)

    def _lines(self) -> Iterator[Row]:
        for number, line in enumerate(self.file.lines(), 1):
            if not line.strip():
                self.blank_rows += 1
                continue
            try:
                yield _as_row(number, parse_json(line, "the line"))
            except LimitError as error:
                yield Row(number, {}, str(error))
            except ValueError as error:
                cause = getattr(error, "msg", error)
                start = line.strip()[:60]
                yield Row(number, {}, f"{start!r} is not valid JSON ({cause}); correct the line")

    def _unwrap(self, value: dict[str, Any]) -> Iterable[Any] | None:
        """The rows of an object in one of pandas' layouts, or keyed by id. These are read whole."""
        parts = list(value.values())
        if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
            names = [str(name) for name in value["columns"]]
            return (
                dict(zip(names, row, strict=False)) if isinstance(row, list) else row
                for row in value["data"]
            )
        named = [part for key, part in value.items() if fold_name(key) in self._names]
        if parts and all(isinstance(part, list) for part in parts):
            has_records = any(isinstance(item, dict) for part in named or parts for item in part)
            if named and not has_records:
                return (dict(zip(value, cells, strict=True)) for cells in zip_longest(*parts))
            return parts[0] if len(parts) == 1 and not has_records else None
        if not parts or not all(isinstance(part, dict) for part in parts):
            return None
        shared = set(parts[0]).intersection(*parts)
        is_named = bool(self._names & {fold_name(key) for key in shared})
        if len(parts) == 1 and _holds_posts(parts[0]):
            return None
        if not is_named and any(_holds_posts(part, but=shared) for part in parts):
            return None
        if named and all(part.keys() & parts[0].keys() for part in parts):
            keys = dict.fromkeys(key for part in parts for key in part)
            return ({name: part.get(key) for name, part in value.items()} for key in keys)
        if (len(parts) > 1 and shared) or is_named:
            return ({"id": key, **part} for key, part in value.items())
        return None


def _holds_posts(part: dict[str, Any], but: Collection[str] = ()) -> bool:
    """Then it is a wrapper round the rows, and neither a row nor a column."""
    cells = flatten({key: cell for key, cell in part.items() if key not in but})
    return any(isinstance(cell, list) and may_be_posts(key, cell) for key, cell in cells.items())


def _as_row(number: int, item: Any) -> Row:
    if isinstance(item, dict):
        return Row(number, item)
    if isinstance(item, str):
        return Row(number, {"text": item})
    shown = cell_text(item)[:60] or "null"
    return Row(number, {}, f'{shown} is not an object; write each row as {{"text": ...}}')


def write_json(
    file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], by_line: bool
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode

    def as_json(row: Mapping[str, Any]) -> str:
        text = encode({column: row.get(column) for column in columns})
        # JSON has no such numbers, and the decoder makes them null.
        return encode(DECODER.decode(text)) if "NaN" in text or "Infinity" in text else text

    file.write("" if by_line else "[")
    for index, text in enumerate(map(as_json, rows)):
        file.write(f"{text}\n" if by_line else f"{',' if index else ''}\n{text}")
    file.write("" if by_line else "\n]\n")
