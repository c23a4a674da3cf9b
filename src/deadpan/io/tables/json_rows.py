"""JSON and JSON Lines."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from math import isfinite
from typing import Any, TextIO

from deadpan.errors import InputError, LimitError
from deadpan.io.columns import HEADER_NAMES, fold_name
from deadpan.io.compressed import inner_suffix
from deadpan.io.encoding import bounded_lines, open_text
from deadpan.io.safe_json import parse_json
from deadpan.io.tables.base import Row, Table, cell_text
from deadpan.io.tables.json_records import SAMPLED, choose_records, flatten, select
from deadpan.io.tables.json_scanner import CHUNK, Scanner


class JsonTable(Table):
    """The records at one path, flattened: in lines, an array, or pages and wrappers of them."""

    def _read_layout(self, hints: Collection[str]) -> None:
        self._names = HEADER_NAMES | {fold_name(hint) for hint in hints}
        with open_text(self.path) as file:
            self._encoding, self._by_line = file.encoding, self._is_line_delimited(file.read(CHUNK))
        self._path, self._keyed = self.part or "", False
        if self.part is None:
            self._choose(hints)
        # Any object may bring a new key, so the columns are known only after a whole pass.
        keys: dict[str, Any] = {}
        nested: dict[str, Any] = {}
        self._count, first_fault = 0, None
        for number, record, fault in self.records():
            keys.update(dict.fromkeys(flatten(record)))
            nested.update(dict.fromkeys(record))
            self._count += 1
            first_fault = first_fault or (fault and f"{self.name}, row {number}: {fault}")
        if not keys and self.part:
            raise InputError(f"{self.name} has no records at {self.part!r}; check `records`")
        if not keys:
            raise InputError(first_fault or f"{self.name} is empty; give one object for each row")
        self.columns, self.nested_columns = list(keys), list(nested)

    def _choose(self, hints: Collection[str]) -> None:
        with self._open() as file:
            if self._by_line:
                roots = [row.cells for row in islice(self._lines(file), SAMPLED)]
            else:
                scanner = Scanner(file, self.name)
                is_object = next(scanner.documents(), "[") == "{"
                roots = [scanner.outline()] if is_object else list(islice(self._items(), SAMPLED))
                self._keyed = is_object and self._unwrap(roots[0]) is not None
        if not self._keyed:
            self._path, others = choose_records(roots, [hint for hint in hints if hint], self.name)
            self.choices += [f"the rows are the list {self._path!r}"] if self._path else []
            self.unread = [f"the list {path!r} is not read; `records` picks it" for path in others]

    def count(self) -> int:
        return self._count

    def _open(self) -> TextIO:
        return open_text(self.path, encoding=self._encoding)

    def _is_line_delimited(self, head: str) -> bool:
        lines = [line.strip() for line in head.split("\n") if line.strip()]
        if not lines or lines[0] == "{" or (lines[0][0] == "[" and lines[0][-1] != "]"):
            return False
        if inner_suffix(self.path) in (".jsonl", ".ndjson"):
            return len(lines) > 1 or len(head) == CHUNK
        return len(lines) > 1 and lines[0][0] == lines[1][0] == "{" and lines[0][-1] == "}"

    def __iter__(self) -> Iterator[Row]:
        return (row._replace(cells=flatten(row.cells)) for row in self.records())

    def records(self) -> Iterator[Row]:
        """The rows as they are nested. In pages of records, the records are what is counted."""
        self.blank_rows = 0
        if not self._by_line:
            yield from (_as_row(number, item) for number, item in enumerate(self._items(), 1))
            return
        with self._open() as file:
            if not self._path:
                yield from self._lines(file)
                return
            number = 0
            for line in self._lines(file):
                for item in [None] if line.fault else select(line.cells, self._path):
                    number += 1
                    fault = line.fault and f"line {line.number}: {line.fault}"
                    yield Row(number, {}, fault) if fault else _as_row(number, item)

    def _lines(self, file: TextIO) -> Iterator[Row]:
        for number, line in enumerate(bounded_lines(file, self.name), 1):
            if not line.strip():
                self.blank_rows += 1
                continue
            try:
                yield _as_row(number, parse_json(line.lstrip("\ufeff"), "the line"))
            except LimitError as error:
                yield Row(number, {}, str(error))
            except ValueError as error:
                cause = getattr(error, "msg", error)
                start = line.strip()[:60]
                yield Row(number, {}, f"{start!r} is not valid JSON ({cause}); correct the line")

    def _items(self) -> Iterator[Any]:
        with self._open() as file:
            scanner = Scanner(file, self.name)
            for mark in scanner.documents():
                if self._keyed and mark == "{":
                    value = scanner.outline(most=sys.maxsize)
                    yield from self._unwrap(value) or [value]
                else:
                    yield from scanner.records(self._path)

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
        if named and all(part.keys() & parts[0].keys() for part in parts):
            keys = dict.fromkeys(key for part in parts for key in part)
            return ({name: part.get(key) for name, part in value.items()} for key in keys)
        shared = set(parts[0]).intersection(*parts)
        if (len(parts) > 1 and shared) or self._names & {fold_name(key) for key in shared}:
            return ({"id": key, **part} for key, part in value.items())
        return None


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
    objects = (encode({column: _finite(row.get(column)) for column in columns}) for row in rows)
    if by_line:
        file.writelines(f"{text}\n" for text in objects)
        return
    file.write("[")
    file.writelines(f"{',' if index else ''}\n{text}" for index, text in enumerate(objects))
    file.write("\n]\n")


def _finite(cell: Any) -> Any:
    if isinstance(cell, list):
        return [_finite(part) for part in cell]
    if isinstance(cell, dict):
        return {key: _finite(part) for key, part in cell.items()}
    return None if isinstance(cell, float) and not isfinite(cell) else cell
