"""What the `reproduce` commands share: their flags, and how their tables are shown."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deadpan.cli.output import print_json, print_table
from deadpan.progress import note

if TYPE_CHECKING:
    from deadpan.evaluation.results import ResultTable

Rows = Annotated[str | None, Option(metavar="A,B", help="Only these rows. Default: all.")]
Output = Annotated[
    Path,
    Option("--output", "-o", metavar="DIR", help="Where to write Markdown, LaTeX and JSON."),
]
Rerun = Annotated[bool, Option("--rerun", help="Do every run again, even one that is stored.")]
DEFAULT_OUTPUT = Path("results")


def show_tables(tables: Sequence[ResultTable], output: Path, stem: str, json: bool) -> None:
    """Write the tables into `output`, and print them."""
    from deadpan.evaluation.results import to_json, write_tables

    note(f"Wrote {', '.join(map(str, write_tables(tables, output, stem)))}")
    if json:
        print_json(to_json(tables))
        return
    for table in tables:
        headings, *rows = table.grid()
        print_table(headings, rows, table.title)
        print(f"{table.footnote}\n" if table.footnote else "")
