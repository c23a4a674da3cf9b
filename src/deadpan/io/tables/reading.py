"""Opens a table by its content, whatever its extension says."""

import re
import weakref
import zipfile
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import BinaryIO

from deadpan.errors import InputError
from deadpan.files import PathLike, naming_full_disk
from deadpan.io.columns import PARTS
from deadpan.io.encoding import InputFile, Location
from deadpan.io.tables.base import SAMPLED_ROWS, Table
from deadpan.io.tables.delimited import DelimitedTable
from deadpan.io.tables.folders import (
    CAPTION_SUFFIXES,
    FORMATS,
    MAIL_SUFFIXES,
    Contents,
    contents_of,
    is_mail,
)
from deadpan.io.tables.json_rows import JsonTable
from deadpan.io.tables.json_scanner import ASSIGNMENT
from deadpan.limits import WORKBOOK_MB

_OLD_EXCEL, _ZIP, _PARQUET = b"\xd0\xcf\x11\xe0", b"PK\x03\x04", b"PAR1"
_MAIL = re.compile(
    r"From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d|(?:Return-Path|Delivered-To|MIME-Version):"
)
_CAPTIONS = re.compile(r"WEBVTT|1\s+\d\d:\d\d:\d\d,\d+ -->")


def open_table(path: PathLike | Location, columns: Mapping[str, str] | None = None) -> Table:
    """`read_table` for a user's `columns`, which may also give any of its other arguments."""
    columns = columns or {}
    hints = [name for role, name in columns.items() if role not in PARTS]
    return read_table(path, hints, **{part: columns.get(part) for part in PARTS})


def read_table(
    path: PathLike | Location,
    hints: Collection[str] = (),
    sheet: str | None = None,
    records: str | None = None,
    header: str | None = None,
    encoding: str | None = None,
) -> Table:
    """The file is opened once here, for its layout and its first rows."""
    file = InputFile(path, encoding)
    with file.held_open() as opened:
        kind = _format_of(opened, file)
        if kind == "zip" and isinstance(file.path, Path) and not file.is_packed:
            contents = contents_of(file.path)
            table = export_of(contents, encoding) or read_table(
                _only_file(contents, file.name), hints, sheet, records, header, encoding
            )
            table.name, table.path = file.name, file.path
            return table
        if (sheet and kind != "xlsx") or (records and kind != "json"):
            wrong = "a workbook; leave out `sheet`" if sheet else "JSON; leave out `records`"
            raise InputError(f"{file.name} is not {wrong}")
        if kind in ("xlsx", "parquet"):
            reader = resolve_name(f"deadpan.io.tables.{kind}:{kind.title()}Table")
            table = _unpacked(file, lambda plain: reader(plain, hints, sheet, header))
        elif kind == "json":
            table = JsonTable(file, hints, records)
        elif kind == "mail":
            table = mailbox_of([file.path], encoding)
        elif kind == "captions":
            table = resolve_name("deadpan.io.conversations.captions:Captions")(file)
        else:
            chat = _chat_log(file) if kind is None and header is None else None
            table = chat or DelimitedTable(file, hints, header=header)
        table.head()
        return table


def export_of(contents: Contents, encoding: str | None) -> Table | None:
    """The one table that all these files make, if they are Slack's or are mail."""
    if contents.slack_users:
        from deadpan.io.conversations.slack import SlackExport

        return SlackExport(contents.slack_users, contents.chosen)
    is_all_mail = contents.chosen and all(map(is_mail, contents.chosen))
    return mailbox_of(contents.chosen, encoding) if is_all_mail else None


def mailbox_of(files: Sequence[Location], encoding: str | None) -> Table:
    from deadpan.io.conversations.mail import Mailbox

    return Mailbox(InputFile(files[0], encoding), files[1:])


def _chat_log(file: InputFile) -> Table | None:
    from deadpan.io.conversations.chat_log import ChatLog, opening_of

    lines = list(islice(file.lines(), SAMPLED_ROWS))
    opening = opening_of(lines)
    return ChatLog(file, opening, lines) if opening else None


def _only_file(contents: Contents, name: str) -> Location:
    if len(contents.chosen) != 1:
        listed = "".join(f", {getattr(file, 'at', file)}" for file in contents.chosen[:5])
        raise InputError(
            f"{name} holds {len(contents.chosen)} files{listed}; unpack it, and name the tables"
        )
    return contents.chosen[0]


def _format_of(opened: BinaryIO, file: InputFile) -> str | None:
    start, suffix = opened.read(512), file.suffix
    if start.startswith(_OLD_EXCEL):
        raise InputError(
            f"{file.name} is an old or password-protected Office file; save it as xlsx or CSV"
        )
    if start.startswith(_ZIP) and not file.is_packed and zipfile.is_zipfile(opened):
        return "xlsx" if "[Content_Types].xml" in zipfile.ZipFile(opened).namelist() else "zip"
    if start.startswith((_ZIP, _PARQUET)):
        return "xlsx" if start.startswith(_ZIP) else "parquet"
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    is_script = suffix == ".js" and ASSIGNMENT.match(text)
    if is_script or "".join(text.split()).lstrip("[")[:2] == '{"':
        return "json"
    if suffix in MAIL_SUFFIXES or _MAIL.match(text):
        return "mail"
    if suffix in CAPTION_SUFFIXES or _CAPTIONS.match(text):
        return "captions"
    return "json" if FORMATS.get(suffix) == "jsonl" else FORMATS.get(suffix)


def _unpacked(file: InputFile, read: Callable[[InputFile], Table]) -> Table:
    """Parquet and xlsx are read from their end, so a packed one is copied for as long as needed."""
    if not file.is_packed:
        return read(file)
    scratch = TemporaryDirectory(prefix="deadpan-")
    copy = InputFile(Path(scratch.name, "copy"))
    with (
        naming_full_disk(Path(scratch.name).parent),
        file.open_bytes() as packed,
        copy.path.open("wb") as plain,
    ):
        while chunk := packed.read(1 << 20):
            WORKBOOK_MB.check((plain.tell() + len(chunk)) / 1e6, file.name, "unpack it")
            plain.write(chunk)
    copy.name = file.name
    weakref.finalize(copy, scratch.cleanup)
    table = read(copy)
    table.path = file.path
    return table
