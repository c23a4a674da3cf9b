from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable
from deadpan.errors import InputError
from deadpan.progress import note
from deadpan.replacing import refuse_overwrite

if TYPE_CHECKING:
    from deadpan.apps.review.scored import Scored
    from deadpan.apps.summarise.summary import Summary

_QUOTES_PRINTED, _LONGEST_PRINTED = 5, 160


def command(
    table: options.ScoredTable,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Group by it. For dates, add :day, :week or :month."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="An .xlsx workbook, an .html page, or a table of the praise that is a complaint.",
        ),
    ] = None,
    report: Annotated[Path | None, Option(metavar="PAGE.html", help="Also write a page.")] = None,
    sentiment: Annotated[
        str | None, Option(metavar="COLUMN", help="Show how far sarcasm moves these ratings.")
    ] = None,
    themes: Annotated[int, Option(min=0, max=50, help="The most themes to find.")] = 8,
    sample: Annotated[
        int | None, Option(min=1, help="Draw this many rows to label, into -o, and stop.")
    ] = None,
    labels: Annotated[Path | None, Option(help="That sample, once labelled.")] = None,
    random_labels: Annotated[
        bool,
        Option(
            "--random-labels", help="The labels, or the label column, are your own random draw."
        ),
    ] = False,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="Whether 03/05/2024 has the day first.")
    ] = None,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    model: Annotated[str | None, Option(help="The detector that weighs the page's words.")] = None,
    seed: Annotated[int, Option(min=0, help="For the sample.")] = 0,
    json: options.Json = False,
) -> None:
    """Say what the people in a scored table meant, and about what, by group and over time."""
    from deadpan.apps.review.checked import gather_labels
    from deadpan.apps.review.scored import Scored
    from deadpan.apps.summarise import sentences
    from deadpan.apps.summarise.grouping import Key
    from deadpan.apps.summarise.ratings import Ratings
    from deadpan.apps.summarise.summary import Summary
    from deadpan.io.tables import output_format

    if sample and not output:
        raise InputError("--sample needs -o, for the file of rows to label")
    if output and (sample or not _is_page(output)):
        output_format(output)
    for written in filter(None, (output, report)):
        refuse_overwrite(written, filter(None, (table, None if sample else labels)))
    columns = options.where(column, sheet, None, encoding)
    scored = Scored(table, columns)
    if sample and output:
        _write_sample(scored, sample, output, seed, json)
        return

    keys = [Key.parse(text, scored, dates) for text in by or ()]
    checked = gather_labels(scored, labels, columns.get("label"), random_labels)
    ratings = Ratings(scored, sentiment) if sentiment else None
    summary = Summary(scored, keys, checked, ratings, dates, themes)
    for path in filter(None, (output, report)):
        _write(summary, path, path == report or _is_page(path), model)
    if json:
        words = {"headline": sentences.headline(summary), "notes": sentences.caveats(summary)}
        print_json(summary.to_dict() | words)
    else:
        print(*map(printable, sentences.headline(summary)), "", sep="\n")
        _print_groups(summary)
        _print_lists(summary)
        print("", *map(printable, sentences.caveats(summary)), sep="\n")


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def _write_sample(scored: Scored, count: int, output: Path, seed: int, json: bool) -> None:
    from deadpan.apps.review.draws import random_draw
    from deadpan.apps.review.sheet import write_sheet

    if not (draw := random_draw(scored, count, seed)):
        raise InputError(f"{scored.table.name} has no row with a verdict")
    written = write_sheet(scored, draw, output, seed)
    rows, labelled = len(written.cells), len(written.labels)
    if json:
        print_json({"output": str(output), "rows": rows, "labelled": labelled})
        return
    kept = f", with your {labelled:,} labels" if labelled else ""
    told = f"{output} has {rows:,} rows{kept}. Put 1 or 0 under label, then add --labels {output}"
    print(printable(told))


def _write(summary: Summary, path: Path, is_page: bool, model: str | None) -> None:
    if is_page:
        from deadpan.apps.summarise.report import write_report
        from deadpan.choosing import load_predictor

        write_report(summary, load_predictor(model), path)
    elif path.suffix.lower() == ".xlsx":
        from deadpan.apps.summarise.workbook import write_workbook

        write_workbook(summary, path)
    else:
        from deadpan.apps.review.sheet import ROW
        from deadpan.io.tables import write_table

        is_listed = (
            summary.tally.is_rated_praise if summary.ratings else summary.tally.is_false_praise
        )
        rows = (row.cells | {ROW: row.place + 1} for row in summary.scored if is_listed(row))
        write_table(path, list(dict.fromkeys([ROW, *summary.scored.table.columns])), rows)
    note(f"Wrote {path}")


def _print_groups(summary: Summary) -> None:
    from deadpan.apps.summarise.sentences import interval

    felt, rated = list(summary.whole.sentiments), summary.ratings and summary.ratings.column
    columns = [", ".join(map(str, summary.asked)), "rows", "flagged", "share", "interval", *felt]
    rows = []
    for group in [*summary.groups, *([summary.whole] if summary.asked else [])]:
        row = [group.name, f"{group.rows:,}", f"{group.flagged:,}", f"{group.estimate.share:.1%}"]
        row.append(interval(group, summary))
        row += [f"{group.sentiments[name]:.0%}" if group.sentiments else "" for name in felt]
        means = ((group.rating, ".2f"), (group.rating_without, ".2f"), (group.shift, "+.2f"))
        rows.append(row + ["" if m is None else format(m, form) for m, form in means if rated])
    print_table(columns + ([rated, "without flagged positives", "moved by"] if rated else []), rows)


def _print_lists(summary: Summary) -> None:
    if found := summary.themes.found:
        rows = [
            [t.name, f"{t.rows:,}", summary.trend_of(t), t.examples[0][:_LONGEST_PRINTED]]
            for t in found
        ]
        print()
        print_table(["theme", "rows", "trend", "example"], rows)
    if ratings := summary.ratings:
        title = f"Flagged rows with {ratings.column} above {ratings.positive_above:g}"
        count, quotes = summary.whole.rated_praise, summary.tally.rated_praise
    else:
        title = "Praise that is a complaint"
        count, quotes = summary.whole.false_praise, summary.tally.false_praise
    if shown := quotes[:_QUOTES_PRINTED]:
        lines = [[f"{quote.probability:.0%}", quote.text[:_LONGEST_PRINTED]] for quote in shown]
        heading = f"{title}: {count:,}; -o FILE.csv writes them all"
        print()
        print_table(["probability", "text"], lines, heading)
