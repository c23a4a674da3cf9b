"""Parquet."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from deadpan.errors import InputError
from deadpan.io.tables.base import Row, Table, cell_text
from deadpan.io.tables.json_records import is_a_role

_Path = tuple[str, ...]

_ROWS_READ = 128  # few, because a cell may hold a picture
_ROWS_WRITTEN = 4096
_TYPES = {
    str: pa.string(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    datetime: pa.timestamp("us"),
}


class ParquetTable(Table):
    def _read_layout(self, hints: Collection[str]) -> None:
        with self._open() as file:
            self.types = {field.name: field.type for field in file.schema_arrow}
            self.row_count = file.metadata.num_rows
        self._paths = {".".join(path): path for path in _leaves(self.types)}
        self.columns, self.nested_columns = list(self._paths), list(self.types)

    def flat(self, row: Row) -> Row:
        cells = {name: reduce(_field, path, row.cells) for name, path in self._paths.items()}
        return Row(row.number, cells)

    def _read_rows(self) -> Iterator[Row]:
        with self._open() as file:
            plain = pa.schema([f.with_type(_stand_in(f.type)) for f in file.schema_arrow])
            batches = file.iter_batches(_ROWS_READ, use_threads=False)
            rows = (cells for batch in batches for cells in batch.cast(plain).to_pylist())
            for number, cells in enumerate(rows, 1):
                yield Row(number, cells)

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        try:
            with (
                self.file.open_bytes() as opened,
                pq.ParquetFile(opened, buffer_size=1 << 18, pre_buffer=False) as file,
            ):
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{self.name} is not a readable Parquet file ({cause}); export it again"
            ) from None


def _leaves(types: Mapping[str, pa.DataType], above: _Path = ()) -> Iterator[_Path]:
    """The way to each field that is no struct, as `flatten` finds them in JSON."""
    for name, kind in types.items():
        fields = {field.name: field.type for field in kind} if pa.types.is_struct(kind) else {}
        if fields and (above or not is_a_role(name, fields)):
            yield from _leaves(fields, (*above, name))
        else:
            yield (*above, name)


def _field(struct: Any, name: str) -> Any:
    return struct and struct[name]


def _stand_in(kind: pa.DataType) -> pa.DataType:
    """Python's times end at microseconds, so finer ones pass through as text or as numbers."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_stand_in(field.type)) for field in kind])
    if getattr(kind, "unit", None) != "ns":
        return kind
    return pa.string() if pa.types.is_timestamp(kind) else pa.int64()


def column_types(table: Table) -> dict[str, pa.DataType]:
    """The type that holds each column without loss: text, where its cells differ in type."""
    if isinstance(table, ParquetTable):
        return table.types
    return _infer_types(row.cells for row in table)


def _infer_types(rows: Iterable[Mapping[str, Any]]) -> dict[str, pa.DataType]:
    seen: dict[str, set[Any]] = {}
    for row in rows:
        for column, cell in row.items():
            if cell is not None:
                seen.setdefault(column, set()).add(_kind(cell))
    return {column: _common_type(kinds) for column, kinds in seen.items()}


def _kind(cell: Any) -> Any:
    if type(cell) is int and abs(cell) > 2**53:
        return "long" if abs(cell) < 2**63 else str
    if isinstance(cell, list):
        return list if all(isinstance(part, str) and _is_utf8(part) for part in cell) else str
    return type(cell)


def _common_type(kinds: set[Any]) -> pa.DataType:
    if kinds <= {int, "long"}:
        return pa.int64()
    if kinds <= {int, float}:
        return pa.float64()
    if kinds == {list}:
        return pa.list_(pa.string())
    return _TYPES.get(next(iter(kinds)), pa.string()) if len(kinds) == 1 else pa.string()


def write_parquet(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], types: Mapping[str, Any]
) -> None:
    known = _infer_types(rows) if isinstance(rows, Sequence) else {}
    known |= {column: _TYPES.get(kind, kind) for column, kind in types.items()}
    schema = pa.schema([(column, known.get(column, pa.string())) for column in columns])
    stream = iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(stream, _ROWS_WRITTEN)):
            arrays = [
                _array([row.get(field.name) for row in batch], field.type) for field in schema
            ]
            writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=schema))


def _array(cells: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        cells = [
            None if cell is None else cell_text(cell).encode("utf-8", "backslashreplace")
            for cell in cells
        ]
    return pa.array(cells, _stand_in(kind)).cast(kind)


def _is_utf8(text: str) -> bool:
    return text.encode("utf-8", "ignore").decode() == text
