"""The one look of all figures, and how they are written."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

from deadpan.errors import require
from deadpan.files import PathLike
from deadpan.replacing import output_file

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Indexed by the label.
CLASS_NAMES = ("sincere", "sarcastic")
CLASS_COLOURS = ("#0f6e84", "#c2410c")
MUTED = "#626772"
_DOTS_AN_INCH = 150


def new_figure(
    rows: int = 1, columns: int = 1, panel: tuple[float, float] = (4.4, 3.6)
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `panel` is the size of each, in inches."""
    require("matplotlib")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(panel[0] * columns, panel[1] * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(color=MUTED, labelsize=9)
    return figure, panels


def png_bytes(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DOTS_AN_INCH)
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike) -> Path:
    """The format follows the extension."""
    with output_file(path) as draft:
        figure.savefig(draft, dpi=_DOTS_AN_INCH)
    return Path(path)


def shared_legend(figure: Figure, panels: list[Axes]) -> None:
    """One legend at the foot of the figure, with each name once."""
    entries: dict[str, Artist] = {}
    for axes in panels:
        handles, names = axes.get_legend_handles_labels()
        entries |= dict(zip(names, handles, strict=True))
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside lower center",
        ncols=min(len(entries), 4),
        frameon=False,
        fontsize=9,
    )
