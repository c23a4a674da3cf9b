"""One streaming reader and one streaming writer for every table format."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from deadpan.data.tables.base import Row, Table
from deadpan.data.tables.delimited import DelimitedTable, write_delimited
from deadpan.data.tables.json_rows import JsonTable, write_json
from deadpan.errors import InputError
from deadpan.files import PathLike, atomic_file

__all__ = ["Row", "Table", "is_table", "output_format", "read_table", "write_table"]

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV",
    b"\x1f\x8b": "compressed; unpack it first",
}


def is_table(path: Path) -> bool:
    """Whether a file found in a folder is a table, and not hidden or Excel's lock file."""
    return path.suffix.lower() in FORMATS and not path.name.startswith((".", "~$"))


def read_table(path: PathLike, hints: Collection[str] = ()) -> Table:
    """Open a table by its content, whatever its extension says."""
    file = Path(path)
    try:
        with file.open("rb") as handle:
            start = handle.read(64)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name a table that you can read") from None
    for magic, cause in _UNSUPPORTED.items():
        if start.startswith(magic):
            raise InputError(f"{path} is {cause}")
    claimed = FORMATS.get(file.suffix.lower())
    if start.startswith(b"PK\x03\x04"):
        claimed = "xlsx"
    elif start.startswith(b"PAR1"):
        claimed = "parquet"
    elif b"".join(start.replace(b"\0", b"").split()).lstrip(b"\xef\xbb\xbf\xff\xfe[")[:2] == b'{"':
        claimed = "json"
    if claimed == "xlsx":
        from deadpan.data.tables.xlsx import XlsxTable

        return XlsxTable(file, hints)
    if claimed == "parquet":
        from deadpan.data.tables.parquet import ParquetTable

        return ParquetTable(file, hints)
    return (JsonTable if claimed in ("json", "jsonl") else DelimitedTable)(file, hints)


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
    spreadsheet_safe: bool = False,
) -> None:
    """Stream `rows` to `path`, atomically and in the format of its extension, or to stdout.

    `types` (Python or Arrow types) matter to Parquet only. A column without one is inferred if
    `rows` is a list, and is text otherwise.
    """
    if path is None:
        _write_text(sys.stdout, stdout_format, columns, rows, spreadsheet_safe)
        sys.stdout.flush()
        return
    kind = output_format(path)
    with atomic_file(path) as draft:
        if kind == "parquet":
            from deadpan.data.tables.parquet import write_parquet

            write_parquet(draft, columns, rows, types or {})
        elif kind == "xlsx":
            from deadpan.data.tables.xlsx import write_xlsx

            write_xlsx(draft, columns, rows)
        else:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                _write_text(file, kind, columns, rows, spreadsheet_safe)


def _write_text(
    file: TextIO,
    kind: str,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    spreadsheet_safe: bool,
) -> None:
    if kind in ("json", "jsonl"):
        write_json(file, columns, rows, by_line=kind == "jsonl")
    else:
        write_delimited(file, columns, rows, "\t" if kind == "tsv" else ",", spreadsheet_safe)
