"""The tables that `score` is given: files, folders, globs, or loose media files."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from deadpan.apps.score.results import COLUMNS, PROBABILITY
from deadpan.errors import InputError, warn
from deadpan.io.cells import medium_of
from deadpan.io.columns import INPUT_ROLES
from deadpan.io.table_roles import roles_of
from deadpan.io.tables import Row, Table, is_table, open_table, read_table
from deadpan.replacing import refuse_overwrite


@dataclass(frozen=True)
class Source:
    """A table, its columns' roles, and the folder from which its media paths start."""

    table: Table
    roles: Mapping[str, str]
    folder: Path


class MediaList(Table):
    """Media files as a table, one row each."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._rows = [{medium_of(file) or "": str(file)} for file in files]
        super().__init__(files[0].parent)

    def _read_layout(self, hints: Collection[str]) -> None:
        self.columns = list(dict.fromkeys(medium for row in self._rows for medium in row))

    def __iter__(self) -> Iterator[Row]:
        return (Row(number, dict(cells)) for number, cells in enumerate(self._rows, 1))


def open_source(table: Table, columns: Mapping[str, str], folder: Path) -> Source:
    if stale := [name for name in COLUMNS if name in table.columns]:
        warn(f"{table.name} was scored before; its {', '.join(stale)} will be replaced")
    return Source(table, roles_of(table, columns, INPUT_ROLES), folder)


def open_sources(
    names: Sequence[str], columns: Mapping[str, str], output: Path | None
) -> list[Source]:
    """Every header is read and checked here, before any model is loaded."""
    files = [file for name in names for file in _expand(name, output)]
    if output is not None:
        refuse_overwrite(output, files)
    sources = []
    for are_media, run in groupby(files, lambda file: bool(medium_of(file))):
        if are_media:
            sources.append(open_source(MediaList(list(run)), {}, Path.cwd()))
        else:
            tables = (open_table(file, columns) for file in run)
            sources += [open_source(t, columns, Path(t.name).absolute().parent) for t in tables]
    return sources


def _expand(name: str, output: Path | None) -> list[Path]:
    path = Path(name).expanduser()
    if path.is_dir():
        found, missing = list(path.iterdir()), "holds no table or media file"
    elif os.path.lexists(path) or not glob.has_magic(name):
        return [path]
    else:
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207 (Path.glob needs a base)
        found, missing = list(map(Path, matches)), "matches no table or media file"
    found = [file for file in found if file.is_file() and not _is_earlier_output(file, output)]
    media = [file for file in found if medium_of(file) and not file.name.startswith(".")]
    # Media beside a table belong to it.
    tables = [file for file in found if is_table(file, loosely=not path.is_dir())]
    if chosen := tables or media or [file for file in found if is_table(file, loosely=True)]:
        return sorted(chosen, key=_natural_order)
    raise InputError(f"{name} {missing}; name a file, or use a glob such as 'posts/**/*.csv'")


def _is_earlier_output(file: Path, output: Path | None) -> bool:
    is_output = output is not None and output.exists() and file.samefile(output)
    return is_output and PROBABILITY in read_table(file).columns


def _natural_order(file: Path) -> list[str | int]:
    """`part-2` comes before `part-10`."""
    parts = re.split(r"([0-9]+)", str(file))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
