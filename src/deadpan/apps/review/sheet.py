"""A spreadsheet of rows to label. It shows no verdict, which would sway the labeller."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from deadpan.apps.review.scored import Scored, ScoredRow
from deadpan.apps.score.results import JUDGED_CONTEXT, JUDGED_TEXT
from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.io.cells import parse_label, parse_number
from deadpan.io.columns import CHOSEN_COLUMNS, LABEL_NAMES, USUAL_NAMES, fold_name
from deadpan.io.encoding import unless_unicode
from deadpan.io.prose import is_blank
from deadpan.io.tables import read_table, write_table
from deadpan.io.tables.base import Table, cell_text

ROW = "sarcasm_row"  # the row's place in the scored table, from 1
SEED = "sarcasm_seed"  # of its draw, unless that is 0
LABEL, _CONTEXT = "label", "context"


class Sheet(NamedTuple):
    name: str
    columns: list[str]
    cells: dict[int, dict[str, Any]]  # by place in the scored table, like the labels
    labels: dict[int, int]
    seed: int

    def rows_in(self, scored: Scored) -> dict[int, ScoredRow]:
        """Its rows in `scored`, which must be the table that they were taken from."""
        rows, text = scored.at(self.cells), scored.roles.get("text", "")
        for place, cells in self.cells.items():
            if place not in rows or not is_same(cells.get(text), rows[place].cells.get(text)):
                raise InputError(
                    f"the rows of {self.name} were not drawn from {scored.table.name} as it is "
                    "now; give the table that they came from, or deal a sheet under a new name"
                )
        return rows


def _open(path: PathLike, encoding: str | None) -> Table:
    return read_table(path, encoding=unless_unicode(path, encoding))


def is_sheet(path: Path, encoding: str | None) -> bool:
    try:
        return {ROW, LABEL} <= set(map(fold_name, _open(path, encoding).columns))
    except InputError:
        return False


def read_sheet(path: PathLike, encoding: str | None) -> Sheet:
    table = _open(path, encoding)
    names = {fold_name(name): name for name in table.columns}
    if ROW not in names or LABEL not in names:
        raise InputError(f"{path} needs the columns {ROW} and {LABEL}; draw it with `sample`")
    found, labels, seed = {}, {}, 0
    for number, cells, _ in table:
        try:
            place = _whole(cells[names[ROW]]) - 1
        except ValueError:
            raise InputError(f"{path}, row {number}: {ROW} is not the number of a row") from None
        found[place] = cells
        if not is_blank(cell := cells[names[LABEL]]):
            try:
                labels[place] = parse_label(cell)
            except InputError as error:
                raise InputError(f"{path}, row {number}: {error}") from None
        seed = seed or _whole(cells.get(SEED) or 0)
    return Sheet(str(path), table.columns, found, labels, seed)


def _whole(cell: Any) -> int:
    """A spreadsheet or pandas may have made 12.0 of it."""
    if not (number := parse_number(cell)).is_integer():
        raise ValueError(cell)
    return int(number)


def write_sheet(
    scored: Scored,
    places: Sequence[int],
    output: Path,
    seed: int = 0,
    labels: Mapping[int, int] | None = None,
) -> Sheet:
    """Add rows to the sheet, with the `labels` that are known. All that it holds already stays."""
    earlier = _earlier(scored, output, seed)
    # `adapt` would take another tool's sentiment for the labeller's.
    hidden = (ROW, *LABEL_NAMES, *USUAL_NAMES["sentiment"])
    own = [name for name in scored.own_columns if fold_name(name) not in hidden]
    if JUDGED_CONTEXT in scored.table.columns and "context" not in scored.roles:
        own += [_CONTEXT] * (_CONTEXT not in own)
    own += [name for name in scored.table.columns if name in CHOSEN_COLUMNS.values()]
    # The text's own column may not hold the words that were judged, so `adapt` is told of them.
    judged = {CHOSEN_COLUMNS["text"]: JUDGED_TEXT} if JUDGED_TEXT in scored.table.columns else {}
    own = [*dict.fromkeys([*own, *judged.values(), *judged])]
    columns = earlier.columns or [ROW, LABEL, *own, *[SEED] * bool(seed)]
    if new := [place for place in places if place not in earlier.cells]:
        rows, known = scored.at(new), labels or {}
        added = (
            {_CONTEXT: rows[p].cells.get(JUDGED_CONTEXT)}
            | rows[p].cells
            | judged
            | {ROW: p + 1, LABEL: known.get(p), SEED: seed}
            for p in new
        )
        write_table(output, columns, [*earlier.cells.values(), *added])
    return read_sheet(output, scored.named_encoding)


def _earlier(scored: Scored, output: Path, seed: int) -> Sheet:
    empty, encoding = Sheet(str(output), [], {}, {}, seed), scored.named_encoding
    if not is_sheet(output, encoding) or not (sheet := read_sheet(output, encoding)).labels:
        return empty
    sheet.rows_in(scored)
    if sheet.seed != seed:
        raise InputError(f"{output} has labels of another draw; choose a new name for the output")
    return sheet


def is_same(shown: Any, stored: Any) -> bool:
    """By its first letters, which survive a spreadsheet. One that shows an error says nothing."""
    if not isinstance(shown, str) or shown.startswith(("[", "#")):
        return True
    first, whole = (re.sub(r"[^a-zA-Z]", "", cell_text(cell)) for cell in (shown, stored))
    return whole.startswith(first[:20])
