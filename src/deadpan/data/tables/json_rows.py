"""JSON and JSON Lines."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from math import isfinite
from typing import Any, TextIO

from deadpan.data.columns import KNOWN_NAMES, fold_name
from deadpan.data.safe_json import DECODER, check_depth, parse_json
from deadpan.data.tables.base import Row, Table, cell_text
from deadpan.errors import InputError, LimitError
from deadpan.media.encoding import open_text

_CHUNK = 1 << 16
_SPACE = re.compile(r"\s*")
_LONGEST_TOKEN = 32  # an error this near the end of the buffer may be only a token cut in two


class JsonTable(Table):
    """One object a line, an array of objects, or an object that wraps or keys the rows."""

    def _read_layout(self, hints: Collection[str]) -> None:
        self._names = KNOWN_NAMES | {fold_name(hint) for hint in hints}
        self._by_line = self._is_line_delimited()
        # Any object may bring a new key, so the columns are known only after a whole pass.
        keys: dict[str, Any] = {}
        self._count = 0
        first_fault = None
        for row in self:
            keys.update(row.cells)
            self._count += 1
            if row.fault and not first_fault:
                first_fault = f"{self.name}, row {row.number}: {row.fault}"
        if not keys:
            raise InputError(first_fault or f"{self.name} is empty; give one object for each row")
        self.columns = list(keys)

    def count(self) -> int:
        return self._count

    def _is_line_delimited(self) -> bool:
        with open_text(self.path) as file:
            head = file.read(_CHUNK)
        lines = [line.strip() for line in head.split("\n") if line.strip()]
        if not lines or lines[0] == "{" or (lines[0][0] == "[" and lines[0][-1] != "]"):
            return False
        if self.path.suffix.lower() in (".jsonl", ".ndjson"):
            return len(lines) > 1 or len(head) == _CHUNK
        return len(lines) > 1 and lines[0][0] == lines[1][0] == "{" and lines[0][-1] == "}"

    def __iter__(self) -> Iterator[Row]:
        self.blank_rows = 0
        with open_text(self.path) as file:
            if self._by_line:
                yield from self._lines(file)
            else:
                for number, item in enumerate(self._items(_Scanner(file, self.name)), 1):
                    yield _as_row(number, item)

    def _lines(self, file: TextIO) -> Iterator[Row]:
        for number, line in enumerate(file, 1):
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

    def _items(self, scanner: "_Scanner") -> Iterator[Any]:
        while mark := scanner.peek():
            if mark == "[":
                yield from scanner.array()
            else:
                yield from self._unwrap(scanner.value())

    def _unwrap(self, value: Any) -> Iterable[Any]:
        """The rows in a top-level object, in the shapes that APIs and pandas write."""
        if not isinstance(value, dict) or not value:
            return [value]
        parts = list(value.values())
        if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
            names = [str(name) for name in value["columns"]]
            return (
                dict(zip(names, row, strict=False)) if isinstance(row, list) else row
                for row in value["data"]
            )
        named = [part for key, part in value.items() if fold_name(key) in self._names]
        if named and all(isinstance(part, list) for part in parts):
            return (dict(zip(value, cells, strict=True)) for cells in zip_longest(*parts))
        if all(isinstance(part, dict) for part in parts):
            if named:
                keys = dict.fromkeys(key for part in parts for key in part)
                return ({name: part.get(key) for name, part in value.items()} for key in keys)
            return ({"id": key, **part} for key, part in value.items())
        lists = [part for part in parts if isinstance(part, list) and part]
        lists = [part for part in lists if isinstance(part[0], dict)]
        is_one_row = any(isinstance(part, str) for part in named)
        return lists[0] if len(lists) == 1 and not is_one_row else [value]


def _as_row(number: int, item: Any) -> Row:
    if isinstance(item, dict):
        return Row(number, item)
    if isinstance(item, str):
        return Row(number, {"text": item})
    shown = cell_text(item)[:60] or "null"
    return Row(number, {}, f'{shown} is not an object; write each row as {{"text": ...}}')


class _Scanner:
    """Decodes one value at a time, so that an array of any length needs little memory."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._buffer = ""
        self._position = 0
        self._lines_passed = 0

    def peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._buffer) or not self._refill():
                return self._buffer[self._position : self._position + 1]

    def array(self) -> Iterator[Any]:
        self._position += 1
        while self.peek() != "]":
            yield self.value(outer_levels=1)
            if self.peek() == ",":
                self._position += 1
            elif self.peek() != "]":
                raise self._invalid("Expecting ',' or ']'", self._position)
        self._position += 1

    def value(self, outer_levels: int = 0) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
            except RecursionError:
                check_depth(self._buffer[self._position :], self._name, outer_levels)
                raise self._invalid("nested too deeply to read", self._position) from None
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - _LONGEST_TOKEN
                if (near_end or error.msg.startswith("Unterminated")) and self._refill():
                    continue
                check_depth(self._buffer[self._position : error.pos], self._name, outer_levels)
                raise self._invalid(error.msg, error.pos) from None
            except ValueError:
                raise self._invalid("a number is too long", self._position) from None
            if end > len(self._buffer) - _LONGEST_TOKEN and self._refill():
                continue
            check_depth(self._buffer[self._position : end], self._name, outer_levels)
            self._position = end
            return value

    def _refill(self) -> bool:
        more = self._file.read(max(_CHUNK, len(self._buffer) - self._position))
        if more:
            self._lines_passed += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _invalid(self, cause: str, position: int) -> InputError:
        line = self._lines_passed + self._buffer.count("\n", 0, position) + 1
        return InputError(
            f"{self._name}, line {line}: not valid JSON ({cause}); "
            "correct it, or export the file again if it was cut off"
        )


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
