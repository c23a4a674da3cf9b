"""Labels by source and by speaker, as in Figure 4 of the MUStARD paper."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deadpan.errors import InputError, require
from deadpan.evaluation.plots.figure import CLASS_COLOURS, new_figure, save_figure, shared_legend

_FORMATS = (".png", ".svg", ".pdf")
_MOST_BARS = 16
_PARTS = {"sarcastic": CLASS_COLOURS[1], "not_sarcastic": CLASS_COLOURS[0]}


def check_plot_path(path: Path) -> None:
    require("matplotlib")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a plot is saved as one of {', '.join(_FORMATS)}")


def plot_labels(description: Mapping[str, Any], path: Path) -> None:
    """Draw the result of `describe`. Data with neither groups nor speakers is drawn by split."""
    panels = {"By source": description["groups"], "By speaker": description["speakers"]}
    panels = {title: bars for title, bars in panels.items() if bars}
    panels = panels or {"By split": description["splits"]}
    tallest = min(max(map(len, panels.values())), _MOST_BARS + 1)
    figure, all_axes = new_figure(1, len(panels), (5.5, 1.6 + 0.27 * tallest))
    for axes, (title, bars) in zip(all_axes, panels.items(), strict=True):
        _draw(axes, title, _with_remainder(bars))
    shared_legend(figure, all_axes)
    save_figure(figure, path)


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
    axes.tick_params(axis="y", length=0)
