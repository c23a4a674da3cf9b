"""MUStARD's Figure 10: does a model get right mostly what each speaker mostly does?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from deadpan.data.grouping import speaker_of
from deadpan.evaluation.plots.figure import CLASS_COLOURS, CLASS_NAMES, new_figure
from deadpan.sample import Sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPEAKERS = 7


def plot_speaker_tendencies(lines: Sequence[Sample], right: Sequence[bool]) -> Figure:
    """For the most frequent speakers, the labels of all lines and of those judged rightly."""
    talkative = Counter(filter(None, map(speaker_of, lines))).most_common(_SPEAKERS)
    names = [name for name, _ in talkative]
    hits = [line for line, hit in zip(lines, right, strict=True) if hit]
    figure, panels = new_figure(columns=2)
    for axes, (title, part) in zip(
        panels, {"All lines": lines, "Judged rightly": hits}.items(), strict=True
    ):
        counts = Counter((speaker_of(line), line.label) for line in part)
        for label, shift in ((1, -0.2), (0, 0.2)):
            bars = axes.barh(
                [place + shift for place in range(len(names))],
                [counts[name, label] for name in names],
                height=0.38,
                color=CLASS_COLOURS[label],
                label=CLASS_NAMES[label],
            )
            axes.bar_label(bars, padding=2, fontsize=8)
        axes.set_yticks(range(len(names)), [name.title() for name in names], parse_math=False)
        axes.invert_yaxis()
        axes.set(title=title, xlabel="lines")
    panels[1].set_xlim(panels[0].get_xlim())
    panels[1].legend(frameon=False, loc="lower right")
    return figure
