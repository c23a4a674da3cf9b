from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table
from deadpan.cli.wording import for_terminal
from deadpan.errors import InputError

if TYPE_CHECKING:
    from deadpan.evaluation.evaluate import Evaluation


def command(
    data: options.Data,
    model: options.Model = None,
    architecture: options.Architectures = None,
    split: options.Split = None,
    keep_seen: options.KeepSeen = False,
    report: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Write plots and errors as a page.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each row's result as a table.")
    ] = None,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    records: options.Records = None,
    encoding: options.Encoding = None,
    threshold: options.Threshold = None,
    base_rate: options.BaseRate = None,
    device: options.Device = None,
    no_ocr: options.NoOcr = False,
    json: options.Json = False,
) -> None:
    """Measure a detector on labelled data, with 95% intervals."""
    from deadpan.choosing import load_predictor
    from deadpan.errors import keeping_warnings, require
    from deadpan.evaluation.evaluate import evaluate
    from deadpan.evaluation.predictions import write_predictions
    from deadpan.io.tables import output_format
    from deadpan.replacing import refuse_overwrite

    if report:
        require("matplotlib")
        refuse_overwrite(report, [data])
    if predictions:
        output_format(predictions)
        refuse_overwrite(predictions, [data])
    options.import_architectures(architecture)
    predictor = load_predictor(
        model, device=device, threshold=threshold, base_rate=base_rate, ocr=not no_ocr
    )
    with keeping_warnings() as warnings:
        columns = options.where(column, sheet, records, encoding)
        result = evaluate(predictor, data, split, columns=columns, keep_seen=keep_seen)
    if (predictions or report) and not result.samples:
        raise InputError("--report and --predictions need labels for sarcasm; leave them out")
    if predictions:
        write_predictions(result, predictions)
    if report:
        from deadpan.evaluation.report import write_report

        write_report(predictor, result, report, map(for_terminal, warnings))
    if json:
        print_json(result.to_dict())
    else:
        if result.samples:
            print_evaluation(result)
        if result.sentiment:
            print_sentiment(result.sentiment)
    if result.errors:
        raise typer.Exit(3)


def print_evaluation(result: Evaluation) -> None:
    rows = [
        (name, f"{value:.3f}", "{:.3f} to {:.3f}".format(*interval))
        for name, value in result.metrics.items()
        if value is not None and (interval := result.intervals[name])
    ]
    counts = f"{len(result.samples):,} samples, {result.labels.sum():,} sarcastic"
    counts += f"; {result.seen:,} that it learned from are left out" * bool(result.seen)
    print_table(
        ("metric", "value", "95% interval"), rows, f"{result.data}, {result.split}: {counts}"
    )
    shares = ("precision", "recall", "false_alarms")
    trade = [
        [f"{row['threshold']:.2f}", row["flagged"], *(_share(row[name]) for name in shares)]
        for row in result.thresholds
    ]
    print()
    print_table(("threshold", "flagged", "precision", "recall", "sincere flagged"), trade)


def print_sentiment(scores: dict[str, Any]) -> None:
    rows = [
        (name, f"{scores[name]:.3f}", "{:.3f} to {:.3f}".format(*interval))
        for name, interval in scores["intervals"].items()
    ]
    print()
    print_table(
        ("metric", "value", "95% interval"), rows, f"Sentiment: {scores['samples']:,} samples"
    )


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
