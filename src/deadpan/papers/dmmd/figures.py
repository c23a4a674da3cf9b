"""The paper's Figures 3 and 4, from the first seed of the ablation's rows."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from deadpan.evaluation.plots.figure import new_figure, save_figure, shared_legend
from deadpan.evaluation.plots.projections import FEWEST_SAMPLES, draw_pca, draw_tsne
from deadpan.evaluation.subspaces import SUBSPACES, Subspaces
from deadpan.papers.dmmd.runner import Runs
from deadpan.papers.dmmd.setting import Setting
from deadpan.progress import note


class Contrast(NamedTuple):
    """A subspace without and with a part. On each side, the first row that was run is drawn."""

    subspace: str
    part: str
    without: tuple[str, ...]
    having: tuple[str, ...]


class FigureSpec(NamedTuple):
    name: str
    title: str
    draw: Callable[..., None]
    contrasts: tuple[Contrast, ...]


FIGURES = (
    FigureSpec(
        "tsne",
        "t-SNE of each modality",
        draw_tsne,
        (
            Contrast("homo", "distillation", ("a",), ("b", "c", "d", "e", "f", "DMMD")),
            Contrast("hete", "distillation", ("d", "b", "a"), ("e", "c", "f", "DMMD")),
        ),
    ),
    FigureSpec(
        "pca",
        "PCA of the joined modalities",
        draw_pca,
        tuple(
            Contrast(subspace, "mutual learning", ("e", "d", "c", "b", "a"), ("f", "DMMD"))
            for subspace in SUBSPACES
        ),
    ),
)


def draw_figures(setting: Setting, runs: Runs, folder: Path, stem: str) -> list[Path]:
    """A side whose rows were not run is left out."""
    stored = {name: first["subspaces"] for name, (first, *_) in runs.items() if first["subspaces"]}
    stored = {
        name: found for name, found in stored.items() if len(found["labels"]) >= FEWEST_SAMPLES
    }
    paths = []
    for spec in FIGURES:
        wanted = [
            (contrast, word, next((name for name in names if name in stored), None))
            for contrast in spec.contrasts
            for word, names in (("without", contrast.without), ("with", contrast.having))
        ]
        shown = [(contrast, word, row) for contrast, word, row in wanted if row]
        if not shown:
            continue
        if len(shown) < len(wanted):
            note(f"The {spec.name} figure lacks a side; `rows` a,b,d,e,f gives both figures whole")
        figure, panels = new_figure(*((2, 2) if len(shown) == 4 else (1, len(shown))))
        for axes, (contrast, word, row) in zip(panels, shown, strict=True):
            spec.draw(axes, Subspaces.from_dict(stored[row]), contrast.subspace)
            title = f"{SUBSPACES[contrast.subspace]}, {word} {contrast.part} (row {row})"
            axes.set_title(title, fontsize=10)
        size = "reduced setting" if setting.reduced else "the paper's setting"
        figure.suptitle(f"{spec.title}: {setting.dataset.name} test rows, {size}")
        shared_legend(figure, panels)
        paths.append(save_figure(figure, folder / f"{stem}-{spec.name}.png"))
    return paths
