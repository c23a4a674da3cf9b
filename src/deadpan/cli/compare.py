"""`deadpan compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    LATEX = "latex"


def command(
    data: options.Data,
    model: Annotated[list[str] | None, Option(help="A detector. Repeatable.")] = None,
    predictions: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A table of probabilities or verdicts. Repeatable."),
    ] = None,
    split: options.Split = None,
    form: Annotated[Format, Option("--format", help="How to print the table.")] = Format.TEXT,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    records: options.Records = None,
    encoding: options.Encoding = None,
    base_rate: options.BaseRate = None,
    device: options.Device = None,
    no_ocr: options.NoOcr = False,
    json: options.Json = False,
) -> None:
    """One table of several models' scores, with intervals and paired tests."""
    from deadpan.choosing import load_predictor
    from deadpan.evaluation.compare import compare
    from deadpan.evaluation.results import to_latex, to_markdown

    loading = {"device": device, "base_rate": base_rate, "ocr": not no_ocr}
    detectors = {name: load_predictor(name, **loading) for name in model or ()}
    where = options.where(column, sheet, records, encoding)
    table = compare(data, detectors, predictions or (), split, columns=where)
    if json or form == Format.JSON:
        print_json([{"model": result.row, **result.details} for result in table.results])
    elif form == Format.TEXT:
        headings, *rows = table.grid()
        print_table(headings, rows, table.title)
        print(table.footnote)
    else:
        print((to_latex if form == Format.LATEX else to_markdown)(table), end="")
