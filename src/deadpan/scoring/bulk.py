"""Scoring tables of any length: in order, in constant memory, and resuming after a kill."""

import glob
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from deadpan.data.cells import unfetched
from deadpan.data.columns import fold_name
from deadpan.data.tables import Table, output_format, write_table
from deadpan.data.tables.json_rows import JsonTable
from deadpan.progress import note, progress
from deadpan.scoring.inputs import (
    ERROR,
    PICTURE_TEXT,
    PREDICTED,
    PROBABILITY,
    RESULT_TYPES,
    WARNING,
    Source,
)
from deadpan.scoring.journal import Journal
from deadpan.scoring.runners import Pending, Runner
from deadpan.scoring.shards import Outcome, Scorer, Shard, cut_into_shards
from deadpan.scoring.threads import Threads


@dataclass
class Summary:
    """What became of every row. `errors` counts by cause, and `warnings` by message."""

    read: int = 0
    scored: int = 0
    sarcastic: int = 0
    resumed: int = 0
    blank: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    first_error: str | None = None
    warnings: Counter[str] = field(default_factory=Counter)
    doubtful: int = 0  # rows with a warning


def score_tables(
    sources: Sequence[Source],
    output: Path | None,
    scorer: Scorer,
    runner: Runner,
    *,
    stdout_format: str = "csv",
    spreadsheet_safe: bool = False,
    threads: Threads | None = None,
) -> Summary:
    """Write the rows of `sources` with their verdicts to `output`, or to stdout."""
    total = sum(source.table.count() for source in sources)
    layout = _Layout(sources, output_format(output) if output else stdout_format)
    types = layout.prepare_for(output, total)
    where = [f"{source.folder}/{Path(source.table.name).name}" for source in sources]
    journal = Journal([*where, str(output and output.resolve())])
    if journal.was_interrupted and output is not None:
        _remove_drafts(output.resolve())
    summary = Summary()

    with progress("Scoring", total, prints=output is None) as advance:

        def rows() -> Iterator[dict[str, Any]]:
            for shard, outcomes in _finished(
                cut_into_shards(sources, threads), scorer, runner, journal, summary
            ):
                yield from _with_verdicts(shard, outcomes, layout, summary)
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
        )
    journal.discard()
    summary.blank = sum(source.table.blank_rows for source in sources)
    return summary


class _Layout:
    """The output's columns: those of all tables, where `Text` in one is `text` in another."""

    def __init__(self, sources: Sequence[Source], kind: str) -> None:
        self._sources = sources
        nested = [source.table for source in sources if _stays_nested(source.table, kind)]
        self.records = {id(table): table.records() for table in nested}
        self.renames: dict[int, dict[str, str]] = {}
        columns: dict[str, None] = {}
        for source in sources:
            table = source.table
            names = table.nested_columns if id(table) in self.records else table.columns
            own = [name for name in names if name not in RESULT_TYPES]
            free = {fold_name(name): name for name in columns if name not in own}
            renames = {
                name: free.pop(fold_name(name))
                for name in own
                if name not in columns and fold_name(name) in free
            }
            self.renames[id(source)] = renames
            columns |= dict.fromkeys(renames.get(name, name) for name in own)
        pictures = any("image" in source.roles for source in sources)
        self.added = [name for name in RESULT_TYPES if pictures or name != PICTURE_TEXT]
        self.columns = [*columns, *self.added]

    def prepare_for(self, output: Path | None, rows: int) -> dict[str, Any]:
        """Check that the format can hold the rows, and give the column types that it needs."""
        kind = output and output_format(output)
        if kind == "xlsx":
            from deadpan.data.tables.xlsx import check_size

            check_size(rows)
        if kind != "parquet":
            return {}
        from deadpan.data.tables.parquet import column_types

        types: dict[str, Any] = {}
        for source in self._sources:
            for name, found in column_types(source.table).items():
                name = self.renames[id(source)].get(name, name)
                types[name] = found if str(types.get(name, found)) == str(found) else str
        return types | RESULT_TYPES


def _stays_nested(table: Table, kind: str) -> bool:
    """JSON holds any nesting, and Parquet holds its own."""
    is_parquet = bool(table.nested_columns) and not isinstance(table, JsonTable)
    return is_parquet if kind == "parquet" else bool(table.nested_columns) and "json" in kind


def _finished(
    shards: Iterable[Shard], scorer: Scorer, runner: Runner, journal: Journal, summary: Summary
) -> Iterator[tuple[Shard, list[Outcome]]]:
    """Each shard with its outcomes, in order, while the runner works on those that follow."""
    under_way: deque[tuple[Shard, str, Pending | list[Outcome]]] = deque()

    def oldest() -> tuple[Shard, list[Outcome]]:
        shard, key, outcomes = under_way.popleft()
        if callable(outcomes):
            outcomes = outcomes()
            journal.record(key, outcomes)
        return shard, outcomes

    for shard in shards:
        key, samples = shard.key(scorer), shard.samples
        recalled = journal.recall(key) if samples else []
        if recalled:
            if not summary.resumed:
                note("Resuming an interrupted run")
            summary.resumed += len(shard.rows)
        under_way.append(
            (shard, key, runner.submit(scorer, samples) if recalled is None else recalled)
        )
        capacity = runner.capacity()
        while len(under_way) >= capacity:
            yield oldest()
    while under_way:
        yield oldest()


def _with_verdicts(
    shard: Shard, outcomes: Iterable[Outcome], layout: _Layout, summary: Summary
) -> Iterator[dict[str, Any]]:
    scored, renames = iter(outcomes), layout.renames[id(shard.source)]
    records = layout.records.get(id(shard.source.table))
    for row, item in zip(shard.rows, shard.inputs, strict=True):
        outcome = item if isinstance(item, Outcome) else next(scored)
        error = outcome.error and f"{shard.source.table.name}, row {row.number}: {outcome.error}"
        summary.read += 1
        if error:
            summary.errors[str(outcome.cause)] += 1
            summary.first_error = summary.first_error or error
        else:
            summary.scored += 1
            summary.sarcastic += outcome.predicted or 0
        links = () if error else unfetched(row.cells, shard.source.roles)
        warnings = [
            *outcome.warnings,
            *(f"the {m} is a link, and links are not fetched" for m in links),
        ]
        summary.warnings.update(warnings)
        summary.doubtful += bool(warnings)
        given = next(records).cells if records else row.cells
        verdict = {PROBABILITY: outcome.probability, PREDICTED: outcome.predicted, ERROR: error}
        verdict[PICTURE_TEXT] = outcome.picture_text
        cells = {renames.get(name, name): cell for name, cell in given.items()}
        yield cells | verdict | {WARNING: "; ".join(warnings) or None}


def _remove_drafts(output: Path) -> None:
    """A kill leaves the unfinished output of `atomic_file` behind."""
    for draft in output.parent.glob(f".{glob.escape(output.stem)}.*.draft{output.suffix}"):
        draft.unlink(missing_ok=True)
