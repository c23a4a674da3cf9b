"""Figures of one detector: its verdicts, its calibration and its training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from deadpan.evaluation.evaluate import Evaluation
from deadpan.evaluation.metrics import CALIBRATION_BINS, calibration_bins
from deadpan.evaluation.plots.figure import (
    CLASS_COLOURS,
    CLASS_NAMES,
    MUTED,
    new_figure,
    shared_legend,
)
from deadpan.evaluation.plots.projections import draw_pca, draw_tsne
from deadpan.evaluation.subspaces import SUBSPACES, Subspaces

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Log = Sequence[Mapping[str, Any]]


def confusion_counts(evaluation: Evaluation) -> np.ndarray:
    """[label, verdict]."""
    flagged = evaluation.probabilities >= evaluation.threshold
    return np.bincount(2 * evaluation.labels + flagged, minlength=4).reshape(2, 2)


def plot_confusion(evaluation: Evaluation) -> Figure:
    from matplotlib.colors import LinearSegmentedColormap

    counts = confusion_counts(evaluation)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure, (axes,) = new_figure()
    shades = LinearSegmentedColormap.from_list("shades", ["white", CLASS_COLOURS[0]])
    axes.imshow(shares, cmap=shades, vmin=0, vmax=1, aspect="auto")
    for (label, verdict), share in np.ndenumerate(shares):
        text, colour = (
            f"{counts[label, verdict]:,}\n{share:.0%}",
            "white" if share > 0.6 else "black",
        )
        axes.text(verdict, label, text, ha="center", va="center", color=colour, fontsize=13)
    axes.set_xticks((0, 1), CLASS_NAMES)
    axes.set_yticks((0, 1), CLASS_NAMES, rotation=90, va="center")
    axes.set(xlabel="verdict", ylabel="label")
    return figure


def plot_reliability(evaluation: Evaluation) -> Figure:
    bins = calibration_bins(evaluation.probabilities)
    sizes, said, seen = (
        np.bincount(bins, weights, CALIBRATION_BINS)[np.unique(bins)]
        for weights in (None, evaluation.probabilities, evaluation.labels)
    )
    figure, (axes,) = new_figure()
    axes.plot((0, 1), (0, 1), ls="--", lw=1, color=MUTED)
    axes.plot(said / sizes, seen / sizes, color=CLASS_COLOURS[1])
    axes.scatter(said / sizes, seen / sizes, 12 + 140 * sizes / sizes.max(), CLASS_COLOURS[1])
    axes.set(xlabel="probability given", ylabel="share that is sarcastic")
    return figure


def plot_subspaces(subspaces: Subspaces) -> Figure:
    figure, panels = new_figure(2, 2)
    for (name, title), above, below in zip(SUBSPACES.items(), panels[:2], panels[2:], strict=True):
        draw_tsne(above, subspaces, name)
        above.set_title(f"{title}: t-SNE of each modality", fontsize=10)
        draw_pca(below, subspaces, name)
        below.set_title(f"{title}: PCA of the joined modalities", fontsize=10)
    shared_legend(figure, panels[:2])
    return figure


def edge_weights(log: Log) -> dict[str, dict[str, list[tuple[int, float]]]]:
    """By subspace and edge: each epoch with the edge's mean weight."""
    found: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    for epoch in log:
        for key, weight in epoch.items():
            subspace, _, edge = key.removeprefix("weight_").partition("/")
            if subspace in SUBSPACES and edge:
                found[subspace][edge.replace(">", " teaches ")].append((epoch["epoch"], weight))
    return found


def plot_edge_weights(log: Log) -> Figure | None:
    """None for a detector that has no graph distillation."""
    if not (found := edge_weights(log)):
        return None
    edges = sorted({edge for lines in found.values() for edge in lines})
    figure, panels = new_figure(1, len(found))
    for axes, (subspace, lines) in zip(panels, found.items(), strict=True):
        for edge, points in lines.items():
            index = edges.index(edge)
            marker = "os^"[index // 10 % 3]
            axes.plot(
                *zip(*points, strict=True), f"C{index % 10}{marker}-", label=edge, markersize=4
            )
        highest = max(weight for points in lines.values() for _, weight in points)
        axes.set(xlabel="epoch", ylabel="mean weight", ylim=(0, min(1.02, 1.5 * highest + 0.02)))
        axes.set_title(SUBSPACES[subspace], fontsize=10)
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    shared_legend(figure, panels)
    return figure
