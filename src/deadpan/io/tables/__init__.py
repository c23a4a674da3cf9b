"""One streaming reader and one streaming writer for every table format."""

import io
import re
import sys
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.io import compressed
from deadpan.io.columns import PARTS
from deadpan.io.tables.base import Row, Table
from deadpan.io.tables.delimited import DelimitedTable, Dialect, write_delimited
from deadpan.io.tables.json_rows import JsonTable, write_json
from deadpan.io.tables.json_scanner import ASSIGNMENT
from deadpan.limits import WORKBOOK_MB
from deadpan.replacing import output_file

__all__ = ["Row", "Table", "is_table", "open_table", "output_format", "read_table", "write_table"]

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
_ALSO_TABLES = (".txt", ".js", *compressed.SUFFIXES)
_OBEYED = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OLD_EXCEL, _ZIP, _PARQUET = b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"PAR1"


def is_table(path: Path, loosely: bool = False) -> bool:
    """Whether a file found in a folder is a table, and not hidden or Excel's lock file.

    Only `loosely` does that take in plain text, scripts and any packed file.
    """
    inner = Path(path.stem) if path.suffix.lower() in compressed.SUFFIXES else path
    known = inner.suffix.lower() in FORMATS or (loosely and path.suffix.lower() in _ALSO_TABLES)
    return known and not path.name.startswith((".", "~$"))


def open_table(path: PathLike, columns: Mapping[str, str] | None = None) -> Table:
    """`read_table` for a user's `columns`, which may also give `sheet`, `records` or `header`."""
    columns = columns or {}
    hints = [name for role, name in columns.items() if role not in PARTS]
    return read_table(path, hints, **{part: columns.get(part) for part in PARTS})


def read_table(
    path: PathLike,
    hints: Collection[str] = (),
    sheet: str | None = None,
    records: str | None = None,
    header: str | None = None,
) -> Table:
    """Open a table by its content, whatever its extension says."""
    file = Path(path)
    try:
        with compressed.open_bytes(file) as handle:
            start = handle.read(256)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name a table that you can read") from None
    if start.startswith(_OLD_EXCEL):
        raise InputError(
            f"{path} is an old or password-protected Excel file; save it as xlsx or CSV"
        )
    kind = _format_of(start, compressed.inner_suffix(file))
    if (sheet and kind != "xlsx") or (records and kind != "json"):
        wrong = "a workbook; leave out `sheet`" if sheet else "JSON; leave out `records`"
        raise InputError(f"{path} is not {wrong}")
    if kind == "json":
        return JsonTable(file, hints, records)
    if kind not in ("xlsx", "parquet"):
        return DelimitedTable(file, hints, header=header)
    reader = resolve_name(f"{__name__}.{kind}:{kind.title()}Table")
    if not compressed.is_packed(file):
        table: Table = reader(file, hints, sheet, header)
        return table
    return _unpacked(file, lambda copy: reader(copy, hints, sheet, header))


def _format_of(start: bytes, suffix: str) -> str | None:
    if start.startswith((_ZIP, _PARQUET)):
        return "xlsx" if start.startswith(_ZIP) else "parquet"
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    is_script = suffix == ".js" and ASSIGNMENT.match(text)
    if is_script or "".join(text.split()).lstrip("[")[:2] == '{"':
        return "json"
    return "json" if FORMATS.get(suffix) == "jsonl" else FORMATS.get(suffix)


def _unpacked(file: Path, read: Callable[[Path], Table]) -> Table:
    """Parquet and xlsx are read from their end, so they need a copy. It lasts as the table does."""
    scratch = TemporaryDirectory(prefix="deadpan-")
    copy = Path(scratch.name, file.name)
    with compressed.open_bytes(file) as packed, copy.open("wb") as plain:
        while chunk := packed.read(1 << 20):
            WORKBOOK_MB.check((plain.tell() + len(chunk)) / 1e6, str(file), "unpack it")
            plain.write(chunk)
    table = read(copy)
    table.name = str(file)
    weakref.finalize(table, scratch.cleanup)
    return table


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
    like: Table | None = None,
    added: Sequence[str] = (),
) -> None:
    """Stream `rows` to `path`, atomically and in the format of its extension, or to stdout.

    `types` (Python or Arrow types) matter to Parquet only. A column without one is inferred if
    `rows` is a list, and is text otherwise. Where the rows are those of the table `like` with the
    columns `added`, and the format is the same, its separator and encoding are kept, or its whole
    workbook.
    """
    if path is None:
        _write_text(
            _Terminal() if sys.stdout.isatty() else sys.stdout,
            stdout_format,
            columns,
            rows,
            spreadsheet_safe,
            _dialect(stdout_format, None).delimiter,
        )
        sys.stdout.flush()
        return
    kind = output_format(path)
    with output_file(path) as draft:
        if kind == "parquet":
            from deadpan.io.tables.parquet import write_parquet

            write_parquet(draft, columns, rows, types or {})
        elif kind == "xlsx" and hasattr(like, "sheet"):
            from deadpan.io.tables.workbook import write_into_workbook

            write_into_workbook(like, draft, added, rows)  # type: ignore[arg-type]
        elif kind == "xlsx":
            from deadpan.io.tables.xlsx import write_xlsx

            write_xlsx(draft, columns, rows)
        else:
            mark, encoding = _dialect(kind, like)
            with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
                _write_text(file, kind, columns, rows, spreadsheet_safe, mark)


class _Terminal(io.StringIO):
    """Standard output, with each character that a terminal would obey spelled as JSON would."""

    def write(self, text: str) -> int:
        return sys.stdout.write(_OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def _dialect(kind: str, like: Table | None) -> Dialect:
    plain = Dialect("\t" if kind == "tsv" else ",", "utf-8")
    if isinstance(like, DelimitedTable) and FORMATS.get(compressed.inner_suffix(like.path)) == kind:
        own = like.dialect
        return own if len(like.columns) > 1 else Dialect(plain.delimiter, own.encoding)
    return plain


def _write_text(
    file: TextIO,
    kind: str,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    spreadsheet_safe: bool,
    delimiter: str,
) -> None:
    if kind in ("json", "jsonl"):
        write_json(file, columns, rows, by_line=kind == "jsonl")
    else:
        write_delimited(file, columns, rows, delimiter, spreadsheet_safe)
