"""One self-contained page on a detector's evaluation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from deadpan import pages
from deadpan.detector import Detector
from deadpan.errors import InputError
from deadpan.evaluation.evaluate import Evaluation
from deadpan.evaluation.plots import detector as plots
from deadpan.evaluation.plots.figure import png_bytes
from deadpan.evaluation.plots.projections import FEWEST_SAMPLES
from deadpan.evaluation.slices import confident_errors, slice_scores
from deadpan.evaluation.subspaces import read_subspaces
from deadpan.files import PathLike
from deadpan.io.media import inline
from deadpan.predictor import Predictor
from deadpan.replacing import write_output
from deadpan.sample import Sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ERRORS_OF_EACH_KIND = 10
_PICTURE_SIDE = 320
_FRAMES = 3


@dataclass
class ShownError:
    sample: Sample
    probability: float
    pictures: list[str] = field(default_factory=list)
    sound: str | None = None
    fault: str | None = None  # why its media could not be read


def write_report(
    detector: Predictor,
    evaluation: Evaluation,
    path: PathLike,
    warnings: Iterable[str] = (),
) -> None:
    """What the detector cannot show, such as the subspaces of a baseline, is left out."""
    judges = Counter(map(detector.pick, evaluation.samples)).most_common()
    only = judges[0][0] if len(judges) == 1 else None  # two detectors share no space and no log
    only = only if isinstance(only, Detector) else None
    subspaces = read_subspaces(only, evaluation.samples) if only else None
    enough = subspaces and len(subspaces.labels) >= FEWEST_SAMPLES
    figures = {
        "confusion": plots.plot_confusion(evaluation),
        "reliability": plots.plot_reliability(evaluation),
        "subspaces": plots.plot_subspaces(subspaces) if subspaces and enough else None,
        "edges": plots.plot_edge_weights(only.log) if only else None,
    }
    mistakes = [
        [
            _show(evaluation, row)
            for row in confident_errors(evaluation, label, _ERRORS_OF_EACH_KIND)
        ]
        for label in (0, 1)
    ]
    page = pages.render(
        "report.html",
        judges=judges,
        warnings=list(warnings),
        evaluation=evaluation,
        counts=plots.confusion_counts(evaluation).tolist(),
        figures={name: _address(figure) for name, figure in figures.items()},
        slices=slice_scores(evaluation),
        mistakes=mistakes,
    )
    write_output(path, page)


def _address(figure: Figure | None) -> str | None:
    return inline.data_address(png_bytes(figure), "image/png") if figure else None


def _show(evaluation: Evaluation, row: int) -> ShownError:
    sample = evaluation.samples[row]
    shown = ShownError(sample, float(evaluation.probabilities[row]))
    # A detector that does not read a medium has never opened it, so it may be missing or bad.
    try:
        if sample.image is not None:
            shown.pictures.append(inline.inline_picture(sample.image, _PICTURE_SIDE))
        if sample.has("audio") or sample.has("video"):
            from deadpan.io.media.audio import sound_of

            if (sound := sound_of(sample)) is not None:
                shown.sound = inline.inline_sound(sound)
        if sample.video is not None:
            shown.pictures += inline.inline_frames(sample.video, _FRAMES, _PICTURE_SIDE)
    except InputError as error:
        shown.fault = str(error)
    return shown
