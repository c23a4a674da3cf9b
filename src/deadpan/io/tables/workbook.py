"""Returns a scored sheet inside its own workbook.

A library that loads and saves a workbook drops what it does not know, such as charts and the saved
values of formulas. So the new cells are put into the sheet's XML, and the other parts are copied.
"""

import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from deadpan.errors import warn
from deadpan.io.tables.xlsx import XlsxTable, spelled

# Some writers give every tag a prefix, as in <x:row>.
_ROW = re.compile(r"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(r"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_FILLED = re.compile(r"<(?:\w+:)?(?:f|is|v>[^<])")
_UNCALCULATED = re.compile(
    r"<(?:\w+:)?f>[^<]*</(?:\w+:)?f>(?:<(?:\w+:)?v ?(?:/>|></(?:\w+:)?v>))?</"
)
_RANGE = r'(<(?:\w+:)?(?:{})\b[^>]*?\sref=")([A-Z]+\d+:[A-Z]+\d+)'


def write_into_workbook(
    table: XlsxTable,
    path: Path,
    columns: Sequence[str],
    added: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
) -> None:
    """`rows` are the table's own, in order, with the columns `added`.

    A column of the table that `columns` lacks is emptied.
    """
    if dropped := [name for name in table.columns if name not in columns]:
        added, rows = [*added, *dropped], ({**row, **dict.fromkeys(dropped)} for row in rows)
    part = table.sheet_parts[table.sheet]
    with (
        table.file.open_bytes() as file,
        zipfile.ZipFile(file) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        xml = old.read(part).decode()
        used = (
            place
            for number, row in _rows(xml)
            if number >= table.header_number
            for place, cell in _cells(row).items()
            if _FILLED.search(cell)
        )
        names = dict(enumerate(table.columns, 1))
        last = max(len(names), max(used, default=0))
        names |= enumerate((name for name in added if name not in table.columns), last + 1)
        changed = _widened_ranges(old, part, table, names)
        with new.open(part, "w", force_zip64=len(xml) > 1e8) as sheet:
            xml = _widened(xml, "dimension|autoFilter|sortState", max(names))
            for piece in _with_verdicts(xml, table, names, added, rows):
                sheet.write(piece.encode())
        for name in dict.fromkeys(name for name in old.namelist() if name != part):
            if name in changed:
                new.writestr(name, changed[name])
            else:
                with old.open(name) as source, new.open(name, "w") as copy:
                    shutil.copyfileobj(source, copy)


def _with_verdicts(
    xml: str,
    table: XlsxTable,
    names: Mapping[int, str],
    added: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
) -> Iterator[str]:
    scored = zip((row.number for row in table), rows, strict=True)
    waiting, end = next(scored, None), 0
    for number, row in _rows(xml):
        cells, prefix = _cells(row), row[1]
        if number == table.header_number:
            style = _attribute(cells.get(len(table.columns), ""), "s")
            new = {place: (name, style) for place, name in names.items() if name in added}
        elif waiting and number == waiting[0]:
            given, waiting = waiting[1], next(scored, None)
            # A text that some writer took for a formula becomes a text again.
            new = {
                place: (given[name], _attribute(cells.get(place, ""), "s"))
                for place, name in names.items()
                if name in added or (given[name] and _UNCALCULATED.search(cells.get(place, "")))
            }
        else:
            continue
        for place, (value, style) in new.items():
            cells[place] = _cell(prefix, f"{get_column_letter(place)}{number}", value, style)
        attributes = re.sub(r'\sspans="[^"]*"', "", row[2])
        yield xml[end : row.start()] + f"<{prefix}row{attributes}>"
        yield "".join(cells[place] for place in sorted(cells)) + f"</{prefix}row>"
        end = row.end()
    yield xml[end:]


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for row in _ROW.finditer(xml):
        yield (number := int(_attribute(row[2], "r") or number + 1)), row


def _cells(row: re.Match[str]) -> dict[int, str]:
    cells, place = {}, 0
    for cell in _CELL.finditer(row[3] or ""):
        letters = _attribute(cell[2], "r").rstrip("0123456789")
        cells[place := column_index_from_string(letters) if letters else place + 1] = cell[0]
    return cells


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", tag.partition(">")[0])
    return found[1] if found else ""


def _cell(x: str, reference: str, value: Any, style: str) -> str:
    """`x` is the prefix of the tags."""
    start = f'<{x}c r="{reference}"' + (f' s="{style}"' if style else "")
    if not isinstance(value, str):
        return f"{start}/>" if value is None else f"{start}><{x}v>{value}</{x}v></{x}c>"
    text = f'<{x}t xml:space="preserve">{escape(spelled(value), quote=False)}</{x}t>'
    return f'{start} t="inlineStr"><{x}is>{text}</{x}is></{x}c>'


def _widened(xml: str, tags: str, last: int) -> str:
    """With the range of each of these `tags` reaching as far as the column `last`."""

    def widen(found: re.Match[str]) -> str:
        *_, right, bottom = range_boundaries(found[2])
        corner = f"{get_column_letter(max(right, last))}{bottom}"
        return f"{found[1]}{found[2].partition(':')[0]}:{corner}"

    return re.sub(_RANGE.format(tags), widen, xml)


def _widened_ranges(
    book: zipfile.ZipFile, part: str, table: XlsxTable, names: Mapping[int, str]
) -> dict[str, str]:
    """The parts that define the sheet's table and filter. Sorting moves only what lies in those."""
    letter, title = get_column_letter(max(names)), re.escape(escape(table.sheet, quote=False))
    filtered = rf"(_FilterDatabase[^>]*>(?:'|&apos;)?{title}(?:'|&apos;)?!\$\w+\$\d+:\$)[A-Z]+"
    changed = {
        name: re.sub(filtered, rf"\g<1>{letter}", book.read(name).decode())
        for name in book.namelist()
        if name.endswith("/workbook.xml")
    }
    folder, file = posixpath.split(part)
    links = f"{folder}/_rels/{file}.rels"
    targets = book.read(links).decode() if links in book.namelist() else ""
    found = []
    for target in re.findall(r'Target="([^"]*tables/[^"]*)"', targets):
        name = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        extent = re.search(_RANGE.format("table"), xml := book.read(name).decode())
        if extent and (bounds := range_boundaries(extent[2]))[1] == table.header_number:
            found.append((bounds[2], name, xml))
    if found:
        right, name, xml = max(found)
        more = [names.get(place, "").strip() for place in range(right + 1, max(names) + 1)]
        if all(more):
            changed[name] = _with_columns(
                _widened(xml, "table|autoFilter|sortState", max(names)), more
            )
        else:
            warn(f"{table.name}: other cells part the verdicts from its table, so do not sort it")
    return changed


def _with_columns(xml: str, names: Sequence[str]) -> str:
    ids = [int(found) for found in re.findall(r'tableColumn\b[^>]*?\sid="(\d+)"', xml)]
    xml = re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(ids) + len(names)}", xml)

    def with_more(end: re.Match[str]) -> str:
        more = enumerate(map(escape, names), max(ids) + 1)
        return (
            "".join(f'<{end[1]}tableColumn id="{n}" name="{name}"/>' for n, name in more) + end[0]
        )

    return re.sub(r"</(\w+:|)tableColumns>", with_more, xml)
