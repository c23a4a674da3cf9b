"""Shows and scores an uploaded table as `deadpan score` would. It opens no file that one names."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request

from deadpan.apps.score.bulk import score_tables
from deadpan.apps.score.inputs import open_source
from deadpan.apps.score.results import ERROR
from deadpan.apps.score.runners import InProcess, Pending
from deadpan.apps.score.shards import score_samples
from deadpan.errors import InputError, keeping_warnings, reword
from deadpan.io.cells import MEDIA
from deadpan.io.columns import CHOSEN_COLUMNS, KNOWN_NAMES, PARTS, fold_name
from deadpan.io.encoding import PACKED_SUFFIXES
from deadpan.io.languages import language_code
from deadpan.io.tables import FORMATS, Table, is_table, open_table, read_table
from deadpan.io.tables.base import cell_text
from deadpan.io.tables.json_rows import JsonTable
from deadpan.predictor import Predictor
from deadpan.sample import Sample

ROLES = ("text", "context", "tags")
# The fields that say how to read the table, each with its key in the library's `columns`.
_COLUMN_KEYS = {f"{role}_column": role for role in ROLES} | {part: part for part in PARTS}
FIELDS = (*_COLUMN_KEYS, "language")

_WORDS = {"columns": "the column field"} | {part: f"the {part} field" for part in PARTS}
_ROWS_SHOWN, _LONGEST_SHOWN, _MOST_WARNINGS = 5, 200, 10


class ScoredTable(NamedTuple):
    file: Path
    name: str
    summary: dict[str, Any]


class TakingTurns(InProcess):
    """Scores one table's shards in a thread that all tables share, and counts its `rows`."""

    def __init__(self, thread: Executor) -> None:
        self._thread, self.rows, self.abandoned = thread, 0, False

    def submit(self, predictor: Predictor, samples: Sequence[Sample]) -> Pending:
        def score() -> Any:
            if self.abandoned:
                raise ClientDisconnect
            results = score_samples(predictor, samples)
            self.rows += len(samples)
            return results

        return self._thread.submit(score).result


async def read_upload(request: Request, folder: Path) -> "Upload":
    async with request.form(max_files=1, max_fields=len(FIELDS) + 1) as form:
        if not isinstance(file := form.get("table"), UploadFile):
            raise InputError("send the file as multipart/form-data, in the field table")
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        if unknown := sorted(fields.keys() - {*FIELDS, "job"}):
            known = ", ".join(FIELDS)
            raise InputError(f"unknown field {unknown[0][:60]!r}; beside table, use {known}")
        return await asyncio.to_thread(Upload, file, fields, folder)


class Upload:
    """Works in the empty `folder`. The sender's name for the file is only ever shown."""

    def __init__(self, file: UploadFile, fields: Mapping[str, str], folder: Path) -> None:
        self._name = re.split(r"[/\\]", file.filename or "")[-1][-200:] or "table"
        stem, suffix = os.path.splitext(self._name)  # noqa: PTH122 (it is not a path)
        if suffix.lower() in PACKED_SUFFIXES:
            stem, suffix = os.path.splitext(stem)  # noqa: PTH122
        last = re.findall(r"\.\w+", self._name.lower())[-2:]
        known = "".join(each for each in last if is_table(Path(f"a{each}"), loosely=True))
        suffix = suffix.lower() if suffix.lower() in FORMATS else ".csv"
        self._given, self._scored = folder / f"given{known or suffix}", folder / f"scored{suffix}"
        self._scored_name, self.job = f"{stem}-scored{suffix}", fields.get("job", "")
        self._language = language_code(fields.get("language") or None)
        # A column's name is not stripped, since a space names the one whose header is blank.
        given = {key: fields[name] for name, key in _COLUMN_KEYS.items() if name in fields}
        given |= {part: given[part].strip() for part in PARTS if part in given}
        # An empty field turns context or tags off; the rest are then found.
        self._chosen = dict.fromkeys(MEDIA, "") | {
            key: value for key, value in given.items() if value or key in ROLES[1:]
        }
        with self._given.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)

    def preview(self) -> dict[str, Any]:
        """The first rows and how they would be read; `problem` says why they cannot be yet."""
        with self._opened() as (table, warnings):
            try:
                roles, problem = open_source(table, self._chosen, self._given.parent).roles, None
            except InputError as error:
                roles, problem = {}, self._worded(str(error))
            return {
                "columns": table.columns,
                "rows": [
                    [cell_text(row.get(name))[:_LONGEST_SHOWN] for name in table.columns]
                    for row in table.head()[:_ROWS_SHOWN]
                ],
                "total": table.count(),
                "roles": roles,
                "sheet": getattr(table, "sheet", None),
                "sheets": table.sheets,
                "has_records": isinstance(table, JsonTable),
                "header": getattr(table, "header_number", None),
                "notes": [*table.choices, *getattr(roles, "remarks", ())],
                "warnings": list(map(self._worded, warnings)),
                "problem": problem,
            }

    def score(self, predictor: Predictor, turns: TakingTurns) -> ScoredTable:
        with self._opened() as (table, warnings):
            source = open_source(table, self._chosen, self._given.parent)
            source.language = self._language
            # Media were not the user's choice to leave out, so `deadpan score` may read them later.
            unread = [CHOSEN_COLUMNS[medium] for medium in MEDIA]
            source.chosen = {k: name for k, name in source.chosen.items() if k not in unread}
            done = score_tables([source], self._scored, predictor, turns, scratch=True)
        warnings += [f"in {n:,} of {done.read:,} rows, {why}" for why, n in done.warnings.items()]
        known = {fold_name(column) for column in table.columns} & KNOWN_NAMES
        summary: dict[str, Any] = {
            "rows": done.read,
            "sarcastic": done.sarcastic,
            "errors": done.read - done.scored,
            "ignored_columns": sorted(name for name in known if name.startswith(MEDIA)),
        }
        cells = (row.cells.get(ERROR) for row in read_table(self._scored)) if done.errors else ()
        errors = list(islice(filter(None, cells), min(summary["errors"], _ROWS_SHOWN)))
        # Few and short, since the summary travels in a header.
        for name, messages in (("warnings", warnings[:_MOST_WARNINGS]), ("first_errors", errors)):
            if messages:
                summary[name] = [self._worded(message)[:_LONGEST_SHOWN] for message in messages]
        return ScoredTable(self._scored, self._scored_name, summary)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Table, list[str]]]:
        try:
            with keeping_warnings() as warnings:
                table = open_table(self._given, self._chosen)
                table.name = self._name
                yield table, warnings
        except InputError as error:
            raise type(error)(self._worded(str(error))) from None

    def _worded(self, message: str) -> str:
        for file in (self._given, self._scored):
            message = message.replace(str(file), self._name)
        named = re.sub(r"`columns` (\w+)(=NAME)?", r"the \1 column field", message)
        return reword(named, _WORDS)
