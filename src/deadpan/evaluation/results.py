"""The rows of a reproduced table, and their forms as Markdown, LaTeX and JSON."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from deadpan.config.settings import split_names
from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.replacing import write_output

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$", "<": "$<$", ">": "$>$", "|": "$|$", "×": r"$\times$", "†": r"$^\dagger$"}
)


@dataclass(frozen=True)
class Result:
    """Scores are in percent. `ours` is None for a row that was not run, and `note` says why."""

    table: str
    row: str
    ours: float | None
    paper: float | None
    note: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)  # further JSON values

    def to_dict(self) -> dict[str, Any]:
        main = {"table": self.table, "row": self.row, "ours": self.ours, "paper": self.paper}
        return main | dict(self.details) | ({"note": self.note} if self.note else {})


class Bold(str):
    """A cell that stands out."""

    bold = True


class Column(NamedTuple):
    heading: str
    cell: Callable[[Result], str]


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: Sequence[Column]
    results: Sequence[Result]
    footnote: str = ""

    def grid(self) -> list[list[str]]:
        """The headings, then the rows. A column that is empty throughout is left out."""
        columns = [[column.heading, *map(column.cell, self.results)] for column in self.columns]
        return [list(row) for row in zip(*(c for c in columns if any(c[1:])), strict=True)]


def score(value: float | None, deviation: float | None = None, digits: int = 2) -> str:
    """A score as a cell."""
    if value is None:
        return ""
    return f"{value:.{digits}f}" + ("" if deviation is None else f" ± {deviation:.{digits}f}")


def choose_rows(asked: str | None, names: Iterable[str], key: Callable[[str], str]) -> list[str]:
    """The `names` that `rows` asks for, or all. Names with an equal `key` are the same."""
    known = {key(name): name for name in names}
    if asked is None:
        return list(known.values())
    wanted = split_names(asked) or [asked]
    for name in wanted:
        if key(name) not in known:
            raise InputError(f"`rows`: no row {name!r}; choose from {', '.join(known.values())}")
    return [name for folded, name in known.items() if folded in map(key, wanted)]


def to_json(tables: Iterable[ResultTable]) -> list[dict[str, Any]]:
    return [result.to_dict() for table in tables for result in table.results]


def to_markdown(table: ResultTable) -> str:
    headings, *rows = (list(map(_markdown, row)) for row in table.grid())
    lines = (f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
    return "\n\n".join(filter(None, (f"## {table.title}", "\n".join(lines), table.footnote))) + "\n"


def to_latex(table: ResultTable) -> str:
    """A float for a document that loads booktabs."""
    grid = table.grid()
    # The braces keep a cell that starts with [ or * from being read as an argument of \\.
    headings, *rows = (
        "{}" * row[0].startswith(("[", "*")) + " & ".join(map(_latex, row)) + r" \\" for row in grid
    )
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        rf"\begin{{tabular}}{{{'l' * len(grid[0])}}}",
        *(r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        rf"\caption{{{_latex(f'{table.title}. {table.footnote}'.strip())}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    return rf"\textbf{{{text}}}" if isinstance(text, Bold) else text.translate(_LATEX)


def _markdown(text: str) -> str:
    return f"**{text}**" if isinstance(text, Bold) else text.replace("|", r"\|")


def write_tables(tables: Sequence[ResultTable], folder: PathLike, stem: str) -> list[Path]:
    """Write `stem`.md, .tex and .json into `folder`."""
    texts = {
        "md": "\n".join(map(to_markdown, tables)),
        "tex": "\n".join(map(to_latex, tables)),
        "json": json.dumps(to_json(tables), indent=2, allow_nan=False) + "\n",
    }
    paths = [Path(folder) / f"{stem}.{suffix}" for suffix in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        write_output(path, text)
    return paths


def prepare_folder(folder: PathLike) -> None:
    """Fail now, not after hours of work, if `write_tables` could not write there."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; name a folder for the output") from None
