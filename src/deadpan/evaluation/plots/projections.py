"""A detector's subspaces in two dimensions."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from deadpan.evaluation.plots.figure import CLASS_COLOURS, CLASS_NAMES
from deadpan.evaluation.subspaces import Subspaces

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST_SAMPLES = 4
_MARKERS = "o^sDvP*X<"


def draw_tsne(axes: Axes, subspaces: Subspaces, name: str) -> None:
    """A point for each modality of each sample: colour is the label, shape the modality."""
    from sklearn.manifold import TSNE

    rows, streams = subspaces.present.nonzero()
    vectors = subspaces.vectors[name][rows, streams]
    # A random start, as PCA's divides by zero where all points are equal.
    perplexity = min(30, (len(vectors) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, init="random", max_iter=500, random_state=0)
    points = tsne.fit_transform(vectors)
    for (index, stream), marker in zip(enumerate(subspaces.streams), cycle(_MARKERS)):
        mine = streams == index
        _scatter(axes, points[mine], subspaces.labels[rows[mine]], marker, f"{stream}, ")


def draw_pca(axes: Axes, subspaces: Subspaces, name: str) -> None:
    """A point for each sample: its modalities joined, as the subspace's head sees them."""
    from sklearn.decomposition import PCA

    joined = subspaces.vectors[name].reshape(len(subspaces.labels), -1)
    _scatter(axes, PCA(2, random_state=0).fit_transform(joined), subspaces.labels, "o", "")


def _scatter(axes: Axes, points: np.ndarray, labels: np.ndarray, marker: str, prefix: str) -> None:
    for label, colour in enumerate(CLASS_COLOURS):
        if (mine := labels == label).any():
            name = prefix + CLASS_NAMES[label]
            across, up = points[mine].T
            axes.scatter(across, up, 16, colour, marker=marker, alpha=0.6, lw=0, label=name)
    axes.set(xticks=[], yticks=[])
