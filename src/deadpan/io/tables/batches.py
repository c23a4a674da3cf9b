"""Some columns of a table as Arrow batches of text, for work on millions of rows."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from deadpan.io.compressed import open_bytes
from deadpan.io.prose import joined
from deadpan.io.tables.base import Table, cell_text
from deadpan.io.tables.delimited import DelimitedTable
from deadpan.io.tables.parquet import ParquetTable

_ROWS = 65_536
_CSV_BLOCK = 1 << 20  # Arrow reads up to 32 of them ahead

Batch = dict[str, pa.Array]


def text_batches(table: Table, columns: Sequence[str]) -> Iterator[Batch]:
    """The same rows as the table's own, with "" for an empty cell.

    Arrow parses Parquet and regular CSV. From where it cannot, the table's own reader goes on.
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
    if isinstance(table, ParquetTable) and set(columns) <= set(table.nested_columns):
        with pq.ParquetFile(table.path) as file:
            for batch in file.iter_batches(_ROWS, columns=columns):
                yield {name: batch[name].cast(pa.string()).fill_null("") for name in columns}
        return
    if not isinstance(table, DelimitedTable) or not table.is_regular:
        raise NotImplementedError
    with open_bytes(table.path) as file:
        for batch in pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=_CSV_BLOCK, skip_rows=1, column_names=table.columns
            ),
            pyarrow.csv.ParseOptions(delimiter=table.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(table.columns, pa.string())),
        ):
            filled = pa.repeat(False, len(batch))
            for cells in batch.columns:
                filled = pc.or_(filled, pc.not_equal(pc.utf8_trim_whitespace(cells), ""))
            yield {name: batch[name].filter(filled) for name in columns}
