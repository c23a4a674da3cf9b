from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable
from deadpan.errors import InputError, warn
from deadpan.progress import note
from deadpan.replacing import refuse_overwrite

if TYPE_CHECKING:
    from deadpan.apps.summarise.summary import Summary

_SUSPECTS_PRINTED = 10


def command(
    table: Annotated[Path, Argument(metavar="SCORED", help="A table that `score` wrote.")],
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Group by it. For dates, add :day, :week or :month."),
    ] = None,
    report: Annotated[Path | None, Option(metavar="PAGE.html", help="Also write a page.")] = None,
    sentiment: Annotated[
        str | None, Option(metavar="COLUMN", help="Show what sarcasm does to this score.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, help="Draw this many rows to label, into -o, and stop.")
    ] = None,
    labels: Annotated[
        Path | None, Option(help="That sample, once labelled. Default: the table's label column.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="For the sample; or with --sentiment, the flagged positives."
        ),
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="Whether 03/05/2024 has the day first.")
    ] = None,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    model: Annotated[str, Option(help="The detector that weighs the report's words.")] = "post",
    seed: Annotated[int, Option(min=0, help="For the sample.")] = 0,
    json: options.Json = False,
) -> None:
    """Estimate the share of sarcasm in a scored table, by group and over time."""
    from deadpan.apps.summarise import report as page
    from deadpan.apps.summarise.rows import write_sample, write_suspects
    from deadpan.apps.summarise.scored import Scored
    from deadpan.apps.summarise.summary import Summary
    from deadpan.apps.summarise.tally import Key, tally
    from deadpan.choosing import load_predictor

    if (sample and not output) or (output and not (sample or sentiment)):
        raise InputError("--sample needs -o, and -o needs --sample or --sentiment")
    for written in filter(None, (output, report)):
        refuse_overwrite(written, filter(None, (table, labels)))
    scored = Scored(table, options.where(column, sheet, None, encoding), sentiment, labels)
    if sample and output:
        drawn = write_sample(scored, sample, output, seed)
        told = (
            f"Wrote {drawn:,} rows to {output}. Put 1 or 0 under label, then add --labels {output}"
        )
        print_json({"output": str(output), "rows": drawn}) if json else print(printable(told))
        return

    keys = [Key.parse(text, scored) for text in by or ()]
    counted = None
    if report and not any(key.period for key in keys) and (when := page.date_key(scored)):
        try:
            counted = tally(scored, [*keys, when], dates, with_texts=True)
        except InputError as error:
            warn(f"the report has no trend: {error}")
    summary = Summary(scored, counted or tally(scored, keys, dates, bool(report)), len(keys))
    if scored.label and summary.whole.checked:
        note(f"The checked rows are those with a value in {scored.label!r}")
    if output:
        note(f"Wrote {write_suspects(scored, output):,} flagged positive rows to {output}")
    if report:
        page.write_report(summary, load_predictor(model), report)
        note(f"Wrote {report}")
    if json:
        print_json(summary.to_dict())
    else:
        _print(summary)


def _print(summary: Summary) -> None:
    sentiment = summary.scored.sentiment
    columns = [", ".join(map(str, summary.tally.keys[: summary.asked])), "rows", "flagged"]
    columns += [
        "share",
        "interval",
        *([sentiment, "without flagged positives"] if sentiment else []),
    ]
    rows = []
    for group in [*summary.groups, *([summary.whole] if summary.asked else [])]:
        share, low, high, method = group.estimate
        means = (group.sentiment, group.sentiment_without) if sentiment else ()
        interval = f"{low:.1%} to {high:.1%}{'*' * (method == 'borrowed')}"
        figures = [f"{group.rows:,}", f"{group.flagged:,}", f"{share:.1%}", interval]
        rows.append([group.name, *figures, *(None if m is None else f"{m:.2f}" for m in means)])
    print_table(columns, rows)
    print("", *summary.caveats, sep="\n")
    if sentiment and summary.tally.suspects:
        above, shown = summary.scored.positive_above, summary.tally.suspects[:_SUSPECTS_PRINTED]
        count = summary.whole.suspects
        title = f"Flagged rows with {sentiment} above {above:g}: {count:,}; -o writes them all"
        listed = [
            [f"{r['probability']:.0%}", f"{r['sentiment']:g}", str(r["text"])[:200]] for r in shown
        ]
        print()
        print_table(["probability", sentiment, "text"], listed, title)
