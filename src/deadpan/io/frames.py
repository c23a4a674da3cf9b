"""Data frames: pandas, Polars, Arrow tables and the hub's data sets, none of them imported."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from deadpan.errors import InputError
from deadpan.io.cells import parse_label, to_sample
from deadpan.io.columns import JUDGED_ROLES, ROLES, distinct_names, find_roles
from deadpan.io.tables import Row
from deadpan.io.tables.base import SAMPLED_ROWS
from deadpan.sample import Sample

FRAME = "the data frame"


def is_frame(value: Any) -> bool:
    return any(hasattr(type(value), name) for name in ("itertuples", "iter_rows", "column_names"))


def frame_columns(frame: Any) -> list[str]:
    names = frame.column_names if hasattr(type(frame), "column_names") else frame.columns
    return distinct_names([str(name) for name in names])


def frame_rows(frame: Any) -> Iterator[Row]:
    """Rows are numbered from 0, as `iloc` counts them."""
    columns = frame_columns(frame)
    for number, cells in enumerate(_records(frame)):
        yield Row(number, dict(zip(columns, map(_plain, cells), strict=True)))


def frame_head(frame: Any) -> list[dict[str, Any]]:
    return [row.cells for row in islice(frame_rows(frame), SAMPLED_ROWS)]


def samples_from_frame(frame: Any, columns: Mapping[str, str] | None = None) -> Iterator[Sample]:
    """A Sample for each row. Raises InputError at the first bad one."""
    for sample in try_frame(frame, columns):
        if isinstance(sample, InputError):
            raise sample
        yield sample


def try_frame(
    frame: Any, columns: Mapping[str, str] | None = None
) -> Iterator[Sample | InputError]:
    """Each row's Sample or its error. Labels are optional: an absent or unclear one is None."""
    names, head = frame_columns(frame), frame_head(frame)
    try:
        roles = find_roles(names, columns, FRAME, ROLES, head)
    except InputError:
        roles = find_roles(names, columns, FRAME, JUDGED_ROLES, head)
    label_column = roles.pop("label", None)
    roles.pop("sentiment", None)
    for row in frame_rows(frame):
        label = None
        if label_column is not None:
            with suppress(InputError):
                label = parse_label(row.cells.pop(label_column))
        try:
            sample = to_sample(row.cells, roles, None)
        except InputError as error:
            yield type(error)(f"{FRAME}, row {row.number}: {error}")
            continue
        yield sample if label is None else sample.replace(label=label)


def _records(frame: Any) -> Iterator[Any]:
    if hasattr(type(frame), "itertuples"):
        return frame.itertuples(index=False, name=None)
    if hasattr(type(frame), "iter_rows"):
        return frame.iter_rows()
    if hasattr(type(frame), "to_batches"):
        return (row.values() for batch in frame.to_batches(256) for row in batch.to_pylist())
    return (row.values() for row in frame)


def _plain(cell: Any) -> Any:
    if getattr(cell, "ndim", None) == 0:  # a NumPy scalar
        cell = cell.item()
    is_missing = type(cell).__name__ in ("NAType", "NaTType")
    return None if is_missing or (isinstance(cell, float) and cell != cell) else cell
