"""Scoring tables of any length: in order, in constant memory, and resuming after a kill."""

import json
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from deadpan import __version__
from deadpan.apps.score.inputs import Source
from deadpan.apps.score.results import (
    COLUMNS,
    ERROR,
    JUDGED_CONTEXT,
    JUDGED_TEXT,
    OVERRULED,
    PREDICTED,
    WARNING,
    RowResult,
    added_columns,
)
from deadpan.apps.score.runners import Pending, Workers
from deadpan.apps.score.shards import Shard, cut_into_shards
from deadpan.apps.score.threads import Threads
from deadpan.hashing import digest
from deadpan.io.cells import unfetched
from deadpan.io.columns import MEDIA, fold_name
from deadpan.io.tables import Table, output_format, write_table
from deadpan.io.tables.json_rows import JsonTable
from deadpan.predictor import Predictor
from deadpan.progress import note, progress
from deadpan.store import migrate
from deadpan.store.journal import Journal

Overrule = Callable[[Mapping[str, Any], Mapping[str, str]], Mapping[str, Any]]


@dataclass
class RowCounts:
    """What became of every row. `errors` counts by cause, and `warnings` by message."""

    read: int = 0
    scored: int = 0
    sarcastic: int = 0
    overruled: int = 0  # by a person's label
    resumed: int = 0
    blank: int = 0
    notices: int = 0  # with the messages that have no words
    errors: Counter[str] = field(default_factory=Counter)
    first_error: str | None = None
    warnings: Counter[str] = field(default_factory=Counter)
    doubtful: int = 0  # rows with a warning


def score_tables(
    sources: Sequence[Source],
    output: Path | None,
    predictor: Predictor,
    workers: Workers,
    *,
    stdout_format: str = "csv",
    spreadsheet_safe: bool = True,
    threads: Threads | None = None,
    scratch: bool = False,
    overrule: Overrule | None = None,
) -> RowCounts:
    """Write the rows of `sources` with their verdicts to `output`, or to stdout.

    A `scratch` output lies in a temporary folder, and no record is kept of it. `overrule` gives
    the cells that a person's label changes in a row.
    """
    kind = output_format(output) if output else stdout_format
    layout = _Layout(sources, kind, predictor, overrule, threaded=threads is not None)
    total = sum(source.table.count() for source in sources)
    types = layout.prepare_for(output, total)
    where = [f"{source.folder}/{Path(source.table.name).name}" for source in sources]
    journal = Journal([*where, str(output and output.resolve())], "scoring")
    counts = RowCounts()

    with progress("Scoring", total, prints=output is None) as advance, ExitStack() as ending:
        if scratch:  # nothing could resume it
            ending.callback(journal.discard)

        def rows() -> Iterator[dict[str, Any]]:
            for shard, results in _finished(
                cut_into_shards(sources, threads), predictor, workers, journal, counts
            ):
                yield from _with_verdicts(shard, results, layout, counts)
                advance(len(shard.rows))

        # A detector that cannot be loaded must fail before a header reaches stdout.
        stream = rows()
        first = list(islice(stream, 1 if output is None else 0))
        write_table(
            output,
            layout.columns,
            chain(first, stream),
            stdout_format=stdout_format,
            types=types,
            spreadsheet_safe=spreadsheet_safe,
            like=sources[0].table if len(sources) == 1 else None,
            added=layout.added,
            scratch=scratch,
        )
    journal.discard()
    counts.blank = sum(source.table.blank_rows for source in sources)
    counts.notices = sum(source.table.notices for source in sources)
    return counts


class _Layout:
    """The output's columns: those of all tables, where `Text` in one is `text` in another."""

    def __init__(
        self,
        sources: Sequence[Source],
        kind: str,
        predictor: Predictor,
        overrule: Overrule | None,
        threaded: bool,
    ) -> None:
        self._sources, self.overrule = sources, overrule
        self.nested = {id(source) for source in sources if _stays_nested(source.table, kind)}
        self.renames: dict[int, dict[str, str]] = {}
        columns: dict[str, None] = {}
        for source in sources:
            table = source.table
            names = table.nested_columns if id(source) in self.nested else table.columns
            own = [name for name in names if name not in COLUMNS]
            free = {fold_name(name): name for name in columns if name not in own}
            renames = {
                name: free.pop(fold_name(name))
                for name in own
                if name not in columns and fold_name(name) in free
            }
            self.renames[id(source)] = renames
            columns |= dict.fromkeys(renames.get(name, name) for name in own)
        offered = predictor.heads.union(*(source.roles for source in sources))
        # Later commands must know the words, and can read them from one set of columns only.
        texts = {
            (fold_name(source.roles["text"]), getattr(source.roles, "title", None))
            for source in sources
            if "text" in source.roles
        }
        if len(texts) > 1 or any(s.has_other_words or s.has_other_title for s in sources):
            offered.add("own_words")
        offered |= {"threads"} if threaded else set()
        offered |= {name for source in sources for name in source.chosen}
        offered |= {"labels"} if overrule or predictor.has_labels else set()
        self.added = added_columns(offered)
        self.columns = [*columns, *self.added]

    def prepare_for(self, output: Path | None, rows: int) -> dict[str, Any]:
        """Check that the format can hold the rows, and give the column types that it needs."""
        kind = output and output_format(output)
        if kind == "xlsx":
            from deadpan.io.tables.xlsx import check_size

            check_size(rows)
        if kind != "parquet":
            return {}
        from deadpan.io.tables.parquet import column_types

        types: dict[str, Any] = {}
        for source in self._sources:
            for name, found in column_types(source.table).items():
                name = self.renames[id(source)].get(name, name)
                types[name] = found if str(types.get(name, found)) == str(found) else str
        return types | {name: added.kind for name, added in COLUMNS.items()}


def _stays_nested(table: Table, kind: str) -> bool:
    """JSON holds any nesting, and Parquet holds its own."""
    is_parquet = bool(table.nested_columns) and not isinstance(table, JsonTable)
    return is_parquet if kind == "parquet" else bool(table.nested_columns) and "json" in kind


def _finished(
    shards: Iterable[Shard],
    predictor: Predictor,
    workers: Workers,
    journal: Journal,
    counts: RowCounts,
) -> Iterator[tuple[Shard, list[RowResult]]]:
    """Each shard with its results, in order, while the workers score those that follow."""
    under_way: deque[tuple[Shard, str, Pending | list[RowResult]]] = deque()

    def oldest() -> tuple[Shard, list[RowResult]]:
        shard, key, results = under_way.popleft()
        if callable(results):
            results = results()
            journal.record(key, [result._asdict() for result in results])
        return shard, results

    limits = sorted(item for item in os.environ.items() if item[0].startswith("DEADPAN_MAX_"))
    judged_by = digest([__version__, predictor.fingerprint, limits])
    for shard in shards:
        key, samples = shard.key(judged_by), shard.samples
        recalled = recall(journal, key) if samples else []
        if recalled:
            if not counts.resumed:
                note("Resuming an interrupted run")
            counts.resumed += len(shard.rows)
        under_way.append(
            (shard, key, workers.submit(predictor, samples) if recalled is None else recalled)
        )
        capacity = workers.capacity()
        while len(under_way) >= capacity:
            yield oldest()
    while under_way:
        yield oldest()


def recall(journal: Journal, key: str) -> list[RowResult] | None:
    rows = journal.recall(key)
    return rows and [RowResult(**migrate.scored_row(row)) for row in rows]


def _with_verdicts(
    shard: Shard, results: Iterable[RowResult], layout: _Layout, counts: RowCounts
) -> Iterator[dict[str, Any]]:
    source, scored = shard.source, iter(results)
    renames, is_nested = layout.renames[id(source)], id(source) in layout.nested
    has_media, empty = any(m in source.roles for m in MEDIA), dict.fromkeys(layout.added)
    empty |= source.chosen
    counts.read += len(shard.rows)
    for row, record, item in zip(shard.rows, shard.records, shard.inputs, strict=True):
        result = item if isinstance(item, RowResult) else next(scored)
        given = record if is_nested else row.cells
        cells = (
            {renames.get(name, name): cell for name, cell in given.items()} if renames else given
        )
        cells = {**cells, **empty, **result.cells}
        if result.error:
            cells[ERROR] = f"{source.table.name}, row {row.number}: {result.error}"
            counts.errors[str(result.cause)] += 1
            counts.first_error = counts.first_error or cells[ERROR]
            yield cells
            continue
        if JUDGED_CONTEXT in empty and (turns := [t.text for t in getattr(item, "context", ())]):
            cells[JUDGED_CONTEXT] = json.dumps(turns, ensure_ascii=False)
        if layout.overrule:
            fresh = dict.fromkeys(COLUMNS) | {name: cells[name] for name in empty}
            cells |= layout.overrule(row.cells | fresh, source.roles)
        counts.scored += 1
        counts.sarcastic += cells[PREDICTED]
        counts.overruled += cells.get(OVERRULED) is not None
        if JUDGED_TEXT not in result.cells:
            cells[JUDGED_TEXT] = getattr(item, "text", None)
        links = unfetched(row.cells, source.roles) if has_media else ()
        if result.warnings or links:
            warnings = [*result.warnings]
            warnings += (f"the {medium} is a link, and links are not fetched" for medium in links)
            cells[WARNING] = "; ".join(warnings)
            counts.warnings.update(warnings)
            counts.doubtful += 1
        yield cells
