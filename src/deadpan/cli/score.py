"""`deadpan score`."""

from __future__ import annotations

import shutil
import sys
import tempfile
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deadpan.cli.options import (
    Architectures,
    BaseRate,
    Columns,
    Device,
    Encoding,
    Language,
    Model,
    NoOcr,
    Records,
    Sheet,
    SpreadsheetSafe,
    Threshold,
    import_architectures,
    where,
)
from deadpan.cli.output import identity_of, print_json, print_table
from deadpan.cli.wording import for_terminal
from deadpan.errors import InputError, warn
from deadpan.files import naming_full_disk
from deadpan.progress import note

if TYPE_CHECKING:
    from deadpan.apps.score.bulk import Overrule, RowCounts
    from deadpan.apps.score.inputs import Source


def command(
    tables: Annotated[
        list[str],
        typer.Argument(
            metavar="TABLE...",
            help="Tables, chats, mail, media, folders, zips or globs; - is standard input.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", help="csv, tsv, json, jsonl, parquet or xlsx. Default: CSV on stdout."
        ),
    ] = None,
    column: Columns = None,
    sheet: Sheet = None,
    records: Records = None,
    encoding: Encoding = None,
    thread: Annotated[
        bool, typer.Option("--thread", help="Give each post the earlier ones of its thread.")
    ] = False,
    language: Language = None,
    model: Model = None,
    architecture: Architectures = None,
    threshold: Threshold = None,
    base_rate: BaseRate = None,
    device: Device = None,
    no_ocr: NoOcr = False,
    spreadsheet_safe: SpreadsheetSafe = True,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="A dask scheduler's address or scheduler file, or local."
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes of a local cluster. Default: one a core.")
    ] = None,
    table: Annotated[
        bool, typer.Option("--table", help="Print a table for a person, in place of CSV.")
    ] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON: the rows or, with -o, the summary.")
    ] = False,
) -> None:
    """Add a verdict to every row of a table. After a kill, the same command resumes."""
    from deadpan.apps.score.bulk import score_tables
    from deadpan.apps.score.inputs import open_sources
    from deadpan.apps.score.runners import open_workers
    from deadpan.apps.score.threads import Threads
    from deadpan.choosing import load_predictor
    from deadpan.io.languages import language_code
    from deadpan.io.tables import output_format

    if output == Path("-"):
        output = None
    if output is not None:
        output_format(output)
    if table and (json or output):
        raise InputError("--table is for the screen; leave out -o and --json")
    columns = where(column, sheet, records, encoding)
    with ExitStack() as stack:
        if len(tables) == 1 and (tables == ["-"] or Path(tables[0]).is_fifo()):
            sources = [_piped(tables[0], columns, stack)]
        else:
            sources = open_sources(tables, columns, output)
        for source in sources:
            source.language = language_code(language)
        folder = output.absolute().parent if output else sources[0].folder
        import_architectures(architecture)
        predictor = load_predictor(
            model,
            threshold=threshold,
            base_rate=base_rate,
            device=device,
            ocr=not no_ocr,
            lazy=True,
        )
        threads = stack.enter_context(closing(Threads(sources, columns))) if thread else None
        if table:
            output = Path(stack.enter_context(tempfile.TemporaryDirectory()), "scored.jsonl")
        summary = score_tables(
            sources,
            output,
            predictor,
            stack.enter_context(open_workers(cluster, workers)),
            stdout_format="json" if json else "csv",
            spreadsheet_safe=spreadsheet_safe,
            threads=threads,
            scratch=table,
            overrule=_labels_of_reviews(folder),
        )
        if threads and threads.orphans:
            warn(
                f"{threads.orphans:,} of {threads.replies:,} replies answer a post that is not here"
            )
        if table and output:
            _print_verdicts(output, sources)
    _report(summary)
    note(f"Detector: {predictor.name}, with the fingerprint {predictor.fingerprint}")
    if json and output is not None:
        print_json({"output": str(output), **vars(summary), **identity_of(predictor)})
    if summary.errors:
        raise typer.Exit(3)


def _labels_of_reviews(folder: Path) -> Overrule | None:
    if not any(folder.glob("*.review")):  # which spares the import
        return None
    from deadpan.apps.review.overruling import by_labels
    from deadpan.apps.review.store import labels_in

    return partial(by_labels, labels) if (labels := labels_in(folder)) else None


def _piped(name: str, columns: dict[str, str], stack: ExitStack) -> Source:
    """A table is read more than once, so a pipe's is copied to a file."""
    from deadpan.apps.score.inputs import open_source
    from deadpan.io.tables import open_table

    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "stdin"
    with (
        naming_full_disk(tempfile.gettempdir()),
        nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as pipe,
        copy.open("wb") as file,
    ):
        shutil.copyfileobj(pipe, file)
    table = open_table(copy, columns)
    table.name = "stdin"
    return open_source(table, columns, Path.cwd())


def _print_verdicts(scored: Path, sources: list[Source]) -> None:
    from deadpan.apps.score.results import (
        ERROR,
        JUDGED_TEXT,
        LANGUAGE,
        PREDICTED,
        PROBABILITY,
        WARNING,
    )
    from deadpan.io.tables import read_table

    rows = read_table(scored, records="")
    judged = [name for name in rows.columns if any(name in s.roles.values() for s in sources)]
    if JUDGED_TEXT in rows.columns:
        texts = {source.roles.get("text") for source in sources}
        judged = [JUDGED_TEXT, *(name for name in judged if name not in texts)]

    def shown(cells: dict[str, Any]) -> list[object]:
        if cells[ERROR]:
            return ["no verdict" if cells[LANGUAGE] else "error", None, *map(cells.get, judged)]
        verdict = "sarcastic" if cells[PREDICTED] else "not sarcastic"
        verdict += " (doubtful)" if cells[WARNING] else ""
        return [verdict, f"{cells[PROBABILITY]:.0%}", *map(cells.get, judged)]

    print_table(["verdict", "probability", *judged], (shown(row.cells) for row in rows))


def _report(summary: RowCounts) -> None:
    for message, rows in summary.warnings.items():
        warn(f"in {rows:,} of {summary.read:,} rows, {message}")
    parts = [
        f"read {summary.read:,}",
        f"scored {summary.scored:,} ({summary.sarcastic:,} sarcastic)",
    ]
    if summary.overruled:
        parts.append(f"overruled by your labels {summary.overruled:,}")
    if summary.doubtful:
        parts.append(f"with a warning {summary.doubtful:,}")
    if summary.resumed:
        parts.append(f"resumed {summary.resumed:,}")
    if summary.blank:
        parts.append(f"blank and skipped {summary.blank:,}")
    if summary.notices:
        parts.append(f"notices and wordless messages skipped {summary.notices:,}")
    if summary.errors:
        causes = ", ".join(f"{cause} {count:,}" for cause, count in summary.errors.items())
        parts.append(f"in error {summary.errors.total():,} ({causes})")
    print(f"Rows: {', '.join(parts)}", file=sys.stderr)
    if summary.first_error:
        print(f"First error: {for_terminal(summary.first_error)}", file=sys.stderr)
