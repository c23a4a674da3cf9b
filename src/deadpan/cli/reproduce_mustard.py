from pathlib import Path
from typing import Annotated

import typer

from deadpan.cli import options
from deadpan.cli.reproduce_output import DEFAULT_OUTPUT, Output, Rerun, Rows, show_tables


def command(
    data: Annotated[
        str | None, typer.Option(metavar="DIR", help="MUStARD's folder. Default: download it.")
    ] = None,
    rows: Rows = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting for every row: encoders.video.fps=1."
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each row that has randomness.")] = 5,
    rerun: Rerun = False,
    output: Output = DEFAULT_OUTPUT,
    report: Annotated[
        Path | None,
        typer.Option(metavar="PAGE.html", help="Write the tables and Figure 10 as a page."),
    ] = None,
    device: options.Device = None,
    json: options.Json = False,
) -> None:
    """MUStARD's Tables 2, 3 and 4, and the models that it left for later."""
    from deadpan.config.settings import parse_value
    from deadpan.errors import require
    from deadpan.evaluation.results import prepare_folder
    from deadpan.papers.mustard.runs import load_mustard, run_rows, select_rows
    from deadpan.papers.mustard.tables import make_tables, write_report

    chosen = select_rows(rows)
    changes = {key: parse_value(value) for key, value in options.pairs(settings, "--set").items()}
    if report:
        require("matplotlib")
    dataset = load_mustard(data)
    prepare_folder(output)
    outcomes = run_rows(dataset, chosen, changes, seeds, device, rerun)
    tables = make_tables(outcomes)
    show_tables(tables, output, "mustard", json)
    if report:
        write_report(dataset, outcomes, tables, report)
    if any(outcome.failed for outcome in outcomes):
        raise typer.Exit(3)
