"""Writes a table in the format of its extension."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from deadpan.errors import InputError
from deadpan.files import PathLike, naming_full_disk
from deadpan.io.tables.base import Table
from deadpan.io.tables.delimited import DelimitedTable, Dialect, write_delimited
from deadpan.io.tables.folders import FORMATS
from deadpan.io.tables.json_rows import write_json
from deadpan.replacing import output_file

_OBEYED = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def output_format(path: PathLike) -> str:
    try:
        return FORMATS[Path(path).suffix.lower()]
    except KeyError:
        raise InputError(
            f"{path}: the extension names no table format; use one of {', '.join(FORMATS)}"
        ) from None


def write_table(
    path: PathLike | None,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    *,
    stdout_format: str = "csv",
    types: Mapping[str, Any] | None = None,
    spreadsheet_safe: bool = True,
    like: Table | None = None,
    added: Sequence[str] = (),
    scratch: bool = False,
) -> None:
    """Stream `rows` to `path`, atomically and in the format of its extension, or to stdout.

    `types` (Python or Arrow types) matter to Parquet only. A column without one is inferred if
    `rows` is a list, and is text otherwise. Where the rows are those of the table `like` with the
    columns `added`, and the format is the same, its dialect is kept, or its whole workbook.
    A `scratch` file lies in a temporary or draft folder, and is written there directly.
    """
    kind = stdout_format if path is None else output_format(path)
    dialect = _dialect(kind, like if path else None)

    def write_text(file: Any) -> None:
        if kind in ("json", "jsonl"):
            write_json(file, columns, rows, by_line=kind == "jsonl")
        else:
            write_delimited(file, columns, rows, dialect, spreadsheet_safe)

    if path is None:
        with naming_full_disk("standard output"):
            write_text(SimpleNamespace(write=_print_inert) if sys.stdout.isatty() else sys.stdout)
            sys.stdout.flush()
        return
    with naming_full_disk(path), nullcontext(Path(path)) if scratch else output_file(path) as draft:
        if kind == "parquet":
            from deadpan.io.tables.parquet import write_parquet

            write_parquet(draft, columns, rows, types or {})
        elif kind == "xlsx" and hasattr(like, "sheet") and like.header_number:  # type: ignore[union-attr]
            from deadpan.io.tables.workbook import write_into_workbook

            write_into_workbook(like, draft, columns, added, rows)  # type: ignore[arg-type]
        elif kind == "xlsx":
            from deadpan.io.tables.xlsx import write_xlsx

            write_xlsx(draft, columns, rows)
        else:
            with draft.open("w", -1, dialect.encoding, "backslashreplace", newline="") as file:
                write_text(file)


def _print_inert(text: str) -> None:
    """With each character that a terminal would obey spelled as JSON would spell it."""
    sys.stdout.write(_OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def _dialect(kind: str, like: Table | None) -> Dialect:
    plain = Dialect("\t" if kind == "tsv" else ",")
    if not isinstance(like, DelimitedTable) or kind not in ("csv", "tsv"):
        return plain
    is_wide, own = len(like.columns) > 1, like.dialect
    # Excel saves tables as .txt too.
    if FORMATS.get(like.file.suffix, kind if is_wide and own.delimiter != "\t" else "") != kind:
        return plain
    return own if is_wide or own.first_line else own._replace(delimiter=plain.delimiter)
