"""`deadpan audit`."""

from __future__ import annotations

import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deadpan.cli.options import Columns, Data, Encoding, Json, Records, Sheet, pairs, where
from deadpan.cli.output import print_json, print_table, printable
from deadpan.cli.wording import for_terminal

if TYPE_CHECKING:
    from deadpan.evaluation.audit import AuditReport


def command(
    data: Data,
    against: Annotated[
        str | None, Option(metavar="DATA", help="A second data set to search for the same rows.")
    ] = None,
    column: Columns = None,
    sheet: Sheet = None,
    records: Records = None,
    encoding: Encoding = None,
    against_column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="As --column, for the second data set.")
    ] = None,
    json: Json = False,
) -> None:
    """Find shortcuts to the label, duplicates, leaks and unreadable files in a data set."""
    from deadpan.data.dataset import load_dataset
    from deadpan.errors import InputError, reword

    dataset = load_dataset(data, where(column, sheet, records, encoding))
    other = None
    if against is not None:
        try:
            other = load_dataset(
                against, pairs(against_column, "--against-column"), need_labels=False
            )
        except InputError as error:
            raise InputError(reword(str(error), {"columns": "--against-column"})) from None

    from deadpan.evaluation.audit import audit

    report = audit(dataset, other)
    if json:
        print_json(report.to_dict())
    else:
        _show(report)


def _show(report: AuditReport) -> None:
    sizes = ", ".join(f"{name} {rows:,}" for name, rows in report.splits.items())
    print(f"{printable(report.data)}: {sizes}; {len(report.probed)} cues probed\n")
    shortcuts = [finding for finding in report.findings if finding.kind == "shortcut"]
    if shortcuts:
        print_table(
            ("Shortcut", "Accuracy", "Majority", "Held-out rows", "Measured on"),
            [
                (f.cue, f"{f.accuracy:.1%}", f"{f.majority:.1%}", f"{f.rows:,}", f.measured)
                for f in shortcuts
            ],
        )
    else:
        print("No shortcut found.")
    width = min(shutil.get_terminal_size().columns, 100)
    for finding in report.findings:
        print(f"\n{printable(finding.cue)} ({'serious' if finding.serious else 'minor'})")
        parts = {"Found": finding.evidence, "Means": finding.meaning, "To do": finding.remedy}
        for label, text in parts.items():
            print(
                textwrap.fill(
                    for_terminal(text),
                    width,
                    initial_indent=f"  {label}: ",
                    subsequent_indent=" " * 9,
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            )
