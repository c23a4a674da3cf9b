"""Returns a scored sheet inside its own workbook, with the other sheets and every format."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

from deadpan.io.tables.xlsx import XlsxTable, load_workbook, spelled


def write_into_workbook(
    table: XlsxTable, path: Path, added: Sequence[str], rows: Iterable[Mapping[str, Any]]
) -> None:
    """`rows` are the table's own, in order, with the columns `added`."""
    with table.path.open("rb") as file:
        book = load_workbook(file, rich_text=True)
    sheet = book[table.sheet]
    places = {name: place for place, name in enumerate(table.columns, 1)}
    last = max(sheet.max_column, len(places))
    places |= {name: last + n for n, name in enumerate((a for a in added if a not in places), 1)}

    def put(number: int, name: str, value: Any) -> None:
        cell = sheet.cell(number, places[name])
        cell.value = spelled(value) if isinstance(value, str) else value
        if isinstance(value, str):
            cell.data_type = "s"  # never a formula

    for given, row in zip(table, rows, strict=True):
        for name in table.columns:
            # openpyxl keeps a formula or its value, not both; whoever reads on needs the value.
            if sheet.cell(given.number, places[name]).data_type == "f" and row[name] is not None:
                put(given.number, name, row[name])
        for name in added:
            put(given.number, name, row[name])
    if table.header_number:
        for name in added:
            put(table.header_number, name, name)
            model = sheet.cell(table.header_number, len(table.columns))
            sheet.cell(table.header_number, places[name]).font = copy(model.font)
    book.save(path)
