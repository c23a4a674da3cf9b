"""Labels by source and by speaker, as in Figure 4 of the MUStARD paper."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deadpan.errors import InputError, require
from deadpan.replacing import output_file

_FORMATS = (".png", ".svg", ".pdf")
_MOST_BARS = 16
_PARTS = {"sarcastic": "#c2410c", "not_sarcastic": "#0f6e84"}


def check_plot_path(path: Path) -> None:
    require("matplotlib")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a plot is saved as one of {', '.join(_FORMATS)}")


def plot_labels(description: Mapping[str, Any], path: Path) -> None:
    """Draw the result of `describe`. Data with neither groups nor speakers is drawn by split."""
    check_plot_path(path)
    from matplotlib.figure import Figure

    panels = {"By source": description["groups"], "By speaker": description["speakers"]}
    panels = {title: bars for title, bars in panels.items() if bars}
    panels = panels or {"By split": description["splits"]}
    tallest = min(max(map(len, panels.values())), _MOST_BARS + 1)
    figure = Figure(figsize=(5.5 * len(panels), 1.6 + 0.27 * tallest), layout="constrained")
    for axes, (title, bars) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        _draw(axes, title, _with_remainder(bars))
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    with output_file(path) as draft:
        figure.savefig(draft, dpi=150)


def _with_remainder(bars: Mapping[str, Mapping[str, int]]) -> list[tuple[str, Mapping[str, int]]]:
    shown, rest = list(bars.items())[:_MOST_BARS], list(bars.values())[_MOST_BARS:]
    if rest:
        total = {part: sum(bar[part] for bar in rest) for part in _PARTS}
        shown.append((f"{len(rest):,} more", total))
    return shown


def _draw(axes: Any, title: str, bars: list[tuple[str, Mapping[str, int]]]) -> None:
    places = range(len(bars))
    start = [0] * len(bars)
    for part, colour in _PARTS.items():
        widths = [bar[part] for _, bar in bars]
        drawn = axes.barh(places, widths, 0.7, start, color=colour, label=part.replace("_", " "))
        start = [left + width for left, width in zip(start, widths, strict=True)]
    shares = [
        f"{bar['sarcastic']:,}/{total:,}" for (_, bar), total in zip(bars, start, strict=True)
    ]
    axes.bar_label(drawn, shares, padding=3, fontsize=8)
    axes.set_yticks(places, [name[:28] for name, _ in bars], fontsize=9, parse_math=False)
    axes.set(xlim=(0, 1.2 * max(*start, 1)), ylim=(len(bars) - 0.4, -0.6), xlabel="Rows")
    axes.set_title(title, loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
