"""The tables that `score` is given: files, folders, globs, or loose media files."""

import glob
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

from deadpan.apps.score.results import COLUMNS, PROBABILITY
from deadpan.errors import InputError, warn
from deadpan.io.cells import medium_of, text_of
from deadpan.io.columns import (
    CHOSEN_COLUMNS,
    INPUT_ROLES,
    JUDGED_ROLES,
    NO_COLUMN,
    Roles,
    find_roles,
)
from deadpan.io.encoding import InputFile, Location
from deadpan.io.own_words import own_words
from deadpan.io.table_roles import roles_of
from deadpan.io.tables import Row, Table, is_table, open_table
from deadpan.io.tables.base import cell_text
from deadpan.io.tables.folders import Contents, contents_of, is_mail, natural_order
from deadpan.io.tables.reading import export_of, mailbox_of
from deadpan.replacing import is_kept_copy, refuse_overwrite

_OUR_COLUMNS = {PROBABILITY, "sarcasm_row"}  # a table with one of these is an output


@dataclass
class Source:
    """A table, its columns' roles, and the folder from which its media paths start."""

    table: Table
    roles: Mapping[str, str]
    folder: Path
    language: str | None = None  # of every row, if the user has said so
    chosen: Mapping[str, str] = field(default_factory=dict)  # the cells of CHOSEN_COLUMNS
    has_other_title: bool = False  # than the one, or none, that a later command would find

    @cached_property
    def has_other_words(self) -> bool:
        """Whether some row will be judged by other words than its cell holds.

        The output's header depends on it, so the rows are skimmed first, which also counts them.
        """
        column, differs = self.roles.get("text"), False
        for row in self.table.skim():
            if column and not differs:
                cell = row.cells.get(column)
                try:
                    text = text_of(row.cells, self.roles)
                except InputError:  # the row's own verdict reports it
                    continue
                differs = text is not None and own_words(text) != cell_text(cell)
            elif self.table.row_count is not None:
                break
        return differs


class MediaList(Table):
    """Media files as a table, one row each."""

    def __init__(self, files: Sequence[Location]) -> None:
        self._rows = [{medium_of(file) or "": str(file)} for file in files]
        super().__init__(InputFile(files[0].parent))

    def _read_layout(self, hints: Collection[str]) -> None:
        self.columns = list(dict.fromkeys(medium for row in self._rows for medium in row))

    def _read_rows(self) -> Iterator[Row]:
        return (Row(number, dict(cells)) for number, cells in enumerate(self._rows, 1))


def open_source(table: Table, columns: Mapping[str, str], folder: Path) -> Source:
    if stale := [name for name in COLUMNS if name in table.columns]:
        warn(f"{table.name} was scored before; its {', '.join(stale)} will be replaced")
    roles = roles_of(table, columns, JUDGED_ROLES)
    by_hand = [r for r, name in CHOSEN_COLUMNS.items() if r in columns or name in table.columns]
    found = _found_roles(table) if by_hand or "title" in columns else roles
    chosen = {
        CHOSEN_COLUMNS[role]: roles.get(role, NO_COLUMN)
        for role in by_hand
        if roles.get(role) != found.get(role)
    }
    title = None if CHOSEN_COLUMNS["text"] in chosen else found.title
    return Source(table, roles, folder, chosen=chosen, has_other_title=roles.title != title)


def _found_roles(table: Table) -> Roles:
    """Those that a later command would find by itself."""
    head = [{**cells, **dict.fromkeys(CHOSEN_COLUMNS.values())} for cells in table.head()]
    try:
        return find_roles(table.columns, {}, table.name, INPUT_ROLES, head)
    except InputError:
        return Roles()


def open_sources(
    names: Sequence[str], columns: Mapping[str, str], output: Path | None
) -> list[Source]:
    """Every table is checked here, before any model is loaded."""
    sources = []
    for table in _all_tables(names, columns, output):
        if isinstance(table, MediaList):
            sources.append(open_source(table, {}, Path.cwd()))
        else:
            sources.append(open_source(table, columns, Path(table.name).absolute().parent))
        sources[-1].has_other_words  # noqa: B018 (while its first rows are at hand)
    return sources


def _all_tables(
    names: Sequence[str], columns: Mapping[str, str], output: Path | None
) -> Iterator[Table]:
    if output is not None:
        refuse_overwrite(output, (Path(name).expanduser() for name in names))
    for are_files, run in groupby(names, _is_one_file):
        paths = [Path(name).expanduser() for name in run]
        if are_files:
            yield from _tables(paths, columns)
        else:
            yield from (table for path in paths for table in _tables_found(path, columns, output))


def _is_one_file(name: str) -> bool:
    path = Path(name).expanduser()
    if os.path.lexists(path):
        return not path.is_dir() and path.suffix.lower() != ".zip"
    return not glob.has_magic(name)


def _tables(files: Sequence[Location], columns: Mapping[str, str]) -> Iterator[Table]:
    """Media files that follow each other make one table, and so do files of mail."""
    for kind, run in groupby(files, lambda f: "media" if medium_of(f) else is_mail(f)):
        if kind == "media":
            yield MediaList(list(run))
        elif kind:
            yield mailbox_of(list(run), columns.get("encoding"))
        else:
            yield from (open_table(file, columns) for file in run)


def _tables_found(path: Path, columns: Mapping[str, str], output: Path | None) -> Iterator[Table]:
    """Those of a folder, a zip or a glob. What an earlier run wrote is not taken for input."""
    name, contents = str(path), _matches(path)
    if not contents.chosen:
        missing = "holds" if os.path.lexists(path) else "matches"
        raise InputError(f"{name} {missing} no table or media file; name a file, or a glob")
    if contents.unread:
        warn(f"{name}: {_listed(contents.unread)} not read; name what else is to be scored")
    if table := export_of(contents, columns.get("encoding")):
        table.name = name
        yield table
        return
    copies = [file for file in contents.chosen if is_kept_copy(file.name)]
    files = [file for file in contents.chosen if file not in copies]
    scored, is_fresh = [], False
    for table in _tables(files, columns):
        if _OUR_COLUMNS.isdisjoint(table.columns):
            if output is not None:
                refuse_overwrite(output, [table.file.name])
            is_fresh = True
            yield table
        elif output is None or not (
            output.exists() and output.resolve() == Path(table.name).resolve()
        ):
            scored.append(table)
    if not is_fresh and not scored:
        raise InputError(f"{name} holds only this command's earlier output; name the posts")
    yield from () if is_fresh else scored  # a folder of scored tables alone is to be scored again
    if skipped := [file.name for file in copies] + [t.path.name for t in scored if is_fresh]:
        warn(f"{name}: {_listed(skipped)} not read, as earlier output; name one to score it again")


def _matches(path: Path) -> Contents:
    if os.path.lexists(path):
        return contents_of(path, medium_of if path.is_dir() else lambda _: False)
    matches = glob.glob(str(path), recursive=True)  # noqa: PTH207 (Path.glob needs a base)
    found = [Path(match) for match in sorted(matches, key=natural_order) if Path(match).is_file()]
    media = [file for file in found if medium_of(file)]
    # Media beside a table belong to it.
    chosen = [file for file in found if is_table(file, loosely=True)] or media or found
    left = {*found} - {*chosen, *media}
    return Contents([*chosen], [file.name for file in found if file in left])


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"{', '.join(names[:5])}{more} {'are' if len(names) > 1 else 'is'}"
