from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import print_json, printable
from deadpan.errors import DeadpanError, require
from deadpan.progress import note
from deadpan.replacing import refuse_overwrite

if TYPE_CHECKING:
    from deadpan.apps.review.store import Review


def command(
    table: options.ScoredTable,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Label in this spreadsheet, and not on a page."),
    ] = None,
    chosen: Annotated[
        int | None, Option(min=0, help="Rows that the detector doubts, in all. Default: 100.")
    ] = None,
    random: Annotated[
        int | None, Option(min=0, help="Rows drawn at random, in all. Default: 100.")
    ] = None,
    labels: Annotated[
        Path | None, Option(help="Take in a labelled spreadsheet under another name, and stop.")
    ] = None,
    column: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 8002,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    json: options.Json = False,
) -> None:
    """Label the rows that are most worth it. Your labels overrule their verdicts from then on."""
    from deadpan.apps.review.dealing import deal, deal_into_sheet, progress
    from deadpan.apps.review.scored import Scored
    from deadpan.apps.review.store import Review, review_folder
    from deadpan.io.tables import output_format

    if output:
        output_format(output)
        refuse_overwrite(output, [table])
    elif not labels:
        try:
            require("fastapi", "uvicorn")
        except DeadpanError as error:
            raise DeadpanError(f"{error}; or label in a spreadsheet, with -o") from None
    scored = Scored(table, options.where(column, sheet, None, encoding))
    with Review(review_folder(table)) as review:
        if labels:
            review.watch(labels, scored)
        if output or not labels:
            deal(review, scored, chosen, random)
        if output:
            deal_into_sheet(review, scored, output)
            note(f"Put 1 or 0 under label in {output}, and save it under that name")
        elif not labels:
            _serve(review, port, browser)
        counts = progress(review)
    if json:
        print_json({"review": str(review.folder), "output": output and str(output), **counts})
        return
    said = (
        "{labelled:,} rows are labelled, {sarcastic:,} as sarcastic, and {waiting:,} are waiting."
    )
    print(printable(f"{said.format_map(counts)} The labels are kept in {review.folder}."))
    if counts["labelled"]:
        print(printable(f"Next: deadpan summarise {table}, or deadpan adapt {table} -o mine"))


def _serve(review: Review, port: int, browser: bool) -> None:
    import sys
    import webbrowser

    from deadpan.apps.corpus.labelling.people import invite
    from deadpan.apps.web.annotation import create_app
    from deadpan.apps.web.common import run_server

    def announce(address: str) -> None:
        link = f"{address}/a/{invite(review, review.reviewer.name).token}"
        note(f"Label at {link} and press Ctrl+C here when you have had enough")
        if browser and sys.stderr.isatty():
            webbrowser.open(link)

    run_server(create_app(review), "127.0.0.1", port, announce)
