"""`deadpan compare`."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import identity_of, print_json, print_table, printable
from deadpan.errors import InputError

if TYPE_CHECKING:
    from deadpan.data.labelled import Dataset
    from deadpan.evaluation.results import ResultTable
    from deadpan.predictor import Predictor


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    LATEX = "latex"


def command(
    data: options.Data,
    model: Annotated[
        list[str] | None, Option(help="A detector, or NAME=DETECTOR. Repeatable.")
    ] = None,
    architecture: options.Architectures = None,
    predictions: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A table of probabilities or verdicts. Repeatable."),
    ] = None,
    split: options.Split = None,
    keep_seen: options.KeepSeen = False,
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
    """One table of several models' scores; or without labels, the verdicts that differ."""
    from deadpan.choosing import load_predictor
    from deadpan.data.dataset import load_dataset
    from deadpan.evaluation.compare import compare, gaps_to_the_best

    options.import_architectures(architecture)
    loading = {"device": device, "base_rate": base_rate, "ocr": not no_ocr}
    detectors = {name: load_predictor(where, **loading) for name, where in _named(model or [])}
    columns = options.where(column, sheet, records, encoding)
    dataset, form = load_dataset(data, columns, need_labels=False), Format.JSON if json else form
    if not predictions and all(sample.label is None for sample in dataset.samples):
        _print_differences(dataset, detectors, form)
        return
    table = compare(
        dataset, detectors, predictions or (), split, columns=columns, keep_seen=keep_seen
    )
    if form == Format.JSON:
        print_json([{"model": result.row, **result.details} for result in table.results])
        return
    _print(table, form)
    if form == Format.TEXT or any(getattr(each, "other_seeds", ()) for each in detectors.values()):
        print()
        _print(gaps_to_the_best(table), form)


def _named(models: list[str]) -> Iterator[tuple[str, str]]:
    """`Ours=DIR` gives a row its name, unless a folder is called just that."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(models):
        name, equals, where = text.partition("=")
        name, where = (name, where) if equals and not Path(text).exists() else (text, text)
        if names.setdefault(name, text) != text or not name or not where:
            raise InputError(f"--model {text}: give each detector a name of its own, as Ours=DIR")
        yield name, where


def _print(table: ResultTable, form: Format) -> None:
    from deadpan.evaluation.results import to_latex, to_markdown

    if form == Format.TEXT:
        headings, *rows = table.grid()
        print_table(headings, rows, table.title)
        print(table.footnote, end="\n" * bool(table.footnote))
    else:
        print((to_latex if form == Format.LATEX else to_markdown)(table), end="")


def _print_differences(dataset: Dataset, detectors: dict[str, Predictor], form: Format) -> None:
    from deadpan.evaluation.differences import differences
    from deadpan.evaluation.results import Column, Result, ResultTable

    found, rows = differences(dataset, detectors), len(dataset.samples)
    if form == Format.JSON:
        identities = {name: identity_of(each) for name, each in detectors.items()}
        print_json({"detectors": identities, "rows": rows, "differences": found})
        return

    def verdict(name: str, result: Result) -> str:
        flagged, probability = (
            result.details["verdicts"][name][n] for n in ("sarcastic", "probability")
        )
        return (
            "none"
            if flagged is None
            else f"{'' if flagged else 'not '}sarcastic, {probability:.0%}"
        )

    columns = [Column("Row", lambda result: result.row.rpartition(", ")[2])]
    columns += [Column(name, partial(verdict, name)) for name in detectors]
    columns.append(Column("Text", lambda result: " ".join((result.details["text"] or "").split())))
    title = f"{dataset.name}: the verdicts differ on {len(found):,} of {rows:,} rows"
    if found:
        results = [Result("differences", row["where"], None, None, details=row) for row in found]
        _print(ResultTable(title, columns, results), form)
    else:
        print(printable(title))
