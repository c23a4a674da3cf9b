"""Some columns of a table as Arrow batches of text, for work on millions of rows."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from deadpan.io.prose import joined
from deadpan.io.tables.base import Table, cell_text
from deadpan.io.tables.parquet import ParquetTable

_ROWS = 65_536

Batch = dict[str, pa.Array]


def text_batches(table: Table, columns: Sequence[str]) -> Iterator[Batch]:
    """The same rows as the table's own, with "" for an empty cell.

    Arrow parses Parquet. From where it cannot, the table's own reader goes on.
    """
    columns, done = list(dict.fromkeys(columns)), 0
    try:
        for batch in _parsed_by_arrow(table, columns):
            done += len(batch[columns[0]])
            yield batch
        return
    except (pa.ArrowException, NotImplementedError):
        rows = islice(table, done, None)
    while part := list(islice(rows, _ROWS // 8)):
        texts = {name: [cell_text(joined(row.cells.get(name))) for row in part] for name in columns}
        yield {
            name: pa.array([text.encode(errors="replace") for text in cells], pa.string())
            for name, cells in texts.items()
        }


def _parsed_by_arrow(table: Table, columns: list[str]) -> Iterator[Batch]:
    if not isinstance(table, ParquetTable) or not set(columns) <= set(table.nested_columns):
        raise NotImplementedError
    with pq.ParquetFile(table.file.path) as file:
        for batch in file.iter_batches(_ROWS, columns=columns):
            yield {name: batch[name].cast(pa.string()).fill_null("") for name in columns}
