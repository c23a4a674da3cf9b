"""`deadpan.adapt`: fits a trained detector to a few labels from one's own source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from deadpan.data.dataset import DataSource, load_dataset
from deadpan.data.fingerprint import fingerprint
from deadpan.data.grouping import DUPLICATE_KEYS
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.evaluation.metrics import log_losses, with_intervals
from deadpan.evaluation.thresholds import threshold_for_f1, threshold_for_precision
from deadpan.files import PathLike
from deadpan.outputs import SARCASM, TEXT_VECTOR
from deadpan.progress import note, track
from deadpan.replacing import refuse_overwrite
from deadpan.sample import Sample
from deadpan.steps.calibration import sigmoid
from deadpan.store import folder as stored
from deadpan.store.card import adaptation_card
from deadpan.store.manifest import Adaptation
from deadpan.store.seen import row_hashes
from deadpan.training.correction import HEAD_PULLS, Readings, fit_correction, out_of_fold

_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 20, 2
# With fewer labels, folds cannot show that the larger change is the better one.
_ROWS_FOR_A_HEAD, _OF_A_CLASS_FOR_A_HEAD, _ROWS_FOR_LAYERS = 80, 20, 500
_FOLDS = 5


def adapt(
    data: DataSource,
    output: PathLike | None = None,
    *,
    model: PathLike | Detector = "post",
    precision: float | None = None,
    columns: Mapping[str, str] | None = None,
    device: str | None = None,
    seed: int = 0,
) -> Detector:
    """Change a detector as little as its labels justify: its calibration, a head, or top layers.

    Args:
        data: 20 or more labelled rows, drawn at random from what you will score: a table, Samples
            or a data frame. A test split is left alone.
        output: The folder to save it to.
        model: The detector to start from.
        precision: Store the lowest threshold that reaches this precision. Default: that of the
            best F1.
        columns: Maps roles, such as "text", to column names.
        device: As for `Detector.load`.
        seed: For the folds.

    Returns:
        The detector. Its `manifest.adaptation` has the level, and the scores before and after.

    Raises:
        InputError: The data is bad or too little, or `output` cannot be replaced.
    """
    if precision is not None and not 0 < precision <= 1:
        raise InputError(f"`precision` must lie between 0 and 1, as 0.7 does, not {precision}")
    if output is not None:
        stored.check_detector_output(output)
    dataset = load_dataset(data, columns)
    base = model if isinstance(model, Detector) else Detector.load(model, device=device)
    base = base.pick(Sample())
    if output is not None and base.folder:
        refuse_overwrite(output, [base.folder])
    given = [s for name, split in dataset.splits.items() if name != "test" for s in split]
    samples, readings = _read(base, given, dataset.locate)
    labels = readings.labels
    if len(labels) < _FEWEST_ROWS or min(labels.sum(), (1 - labels).sum()) < _FEWEST_OF_A_CLASS:
        raise InputError(
            f"{dataset.name} has {len(labels)} usable rows, {labels.sum()} of them sarcastic; "
            f"label at least {_FEWEST_ROWS}, with {_FEWEST_OF_A_CLASS} or more of each class"
        )

    folds = _folds(samples, seed)
    level, pull, held_out = _choose_correction(readings, folds)
    adapted, before = base, sigmoid(readings.log_odds)
    if tuned := _tuned_if_better(base, samples, folds, held_out, device, seed):
        level, (adapted, held_out) = "top layers", tuned
        # The tuned network has seen every row, so it is calibrated on the folds' answers.
        readings, pull = Readings(held_out, np.zeros((len(labels), 0)), labels), None
        held_out = out_of_fold(readings, folds, None)
    added = [step.model_dump() for step in fit_correction(readings, pull)]

    after = sigmoid(held_out)
    threshold, reached = _threshold(labels, after, precision)
    record = Adaptation(
        level=level,
        data=dataset.public_name,
        fingerprint=fingerprint(dataset.samples),
        rows=len(labels),
        sarcastic=int(labels.sum()),
        precision=precision if reached else None,
        before=with_intervals(labels, before, base.threshold),
        after=with_intervals(labels, after, threshold),
    )
    steps = [*adapted.manifest.steps, *added]
    detector = adapted.changed(steps=steps, threshold=threshold, adaptation=record)
    detector.card = adaptation_card(detector.manifest, base.card)
    earlier = base.seen.get("adapted", row_hashes([]))
    detector.seen = base.seen | {"adapted": np.concatenate([earlier, row_hashes(samples)])}
    if output is not None:
        detector.save(output)
    return detector


def _read(
    detector: Detector, samples: Sequence[Sample], locate: Any = str
) -> tuple[list[Sample], Readings]:
    cases = track(detector.cases(samples, also=[TEXT_VECTOR]), "Reading", len(samples))
    judged = list(zip(samples, cases, strict=True))
    if failed := [f"{locate(sample)}: {case.error}" for sample, case in judged if case.error]:
        warn(f"{len(failed):,} of {len(samples):,} rows are left out; the first is {failed[0]}")
    good = [(sample, case.outputs) for sample, case in judged if not case.error]
    return [sample for sample, _ in good], Readings(
        np.array([outputs[SARCASM][0, 0] for _, outputs in good]),
        np.array([outputs.get(TEXT_VECTOR, [[]])[0] for _, outputs in good]),
        np.array([sample.label for sample, _ in good], dtype=int),
    )


def _folds(samples: Sequence[Sample], seed: int) -> np.ndarray:
    """Each row's fold. The classes are dealt evenly, and repeats of a text stay together."""
    keys = [DUPLICATE_KEYS[0](sample) for sample in samples]
    order = sorted(
        np.random.default_rng(seed).permutation(len(keys)), key=lambda r: samples[r].label
    )
    dealt = {key: place % _FOLDS for place, key in enumerate(dict.fromkeys(keys[r] for r in order))}
    return np.array([dealt[key] for key in keys])


def _choose_correction(
    readings: Readings, folds: np.ndarray
) -> tuple[str, float | None, np.ndarray]:
    """The level, the head's pull if it has one, and each row's held-out log-odds."""
    labels, calibrated = readings.labels, out_of_fold(readings, folds, None)
    enough = min(labels.sum(), (1 - labels).sum()) >= _OF_A_CLASS_FOR_A_HEAD
    if enough and len(labels) >= _ROWS_FOR_A_HEAD and readings.means.size:
        heads = {pull: out_of_fold(readings, folds, pull) for pull in HEAD_PULLS}
        pull = min(heads, key=lambda pull: log_losses(labels, heads[pull]).mean())
        if _clearly_better(labels, heads[pull], calibrated):
            return "head", pull, heads[pull]
    return "calibration", None, calibrated


def _clearly_better(labels: np.ndarray, larger: np.ndarray, smaller: np.ndarray) -> bool:
    """Whether the log loss falls by more than its standard error."""
    gains = log_losses(labels, smaller) - log_losses(labels, larger)
    return bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))


def _tuned_if_better(
    base: Detector,
    samples: list[Sample],
    folds: np.ndarray,
    to_beat: np.ndarray,
    device: str | None,
    seed: int,
) -> tuple[Detector, np.ndarray] | None:
    text = base.config.streams.get("text")
    text = text if base.manifest.config else None
    if len(samples) < _ROWS_FOR_LAYERS or not text or text.kind != "text" or text.tune == "none":
        return None
    if find_spec("accelerate") is None or base.folder is None:
        note("The top layers are not tried: that needs the train extra and a saved detector")
        return None
    if stored.read_manifest(stored.original_of(base.folder)).backend != "torch":
        note("The top layers are not tried: this export does not hold its original")
        return None
    from deadpan.training.top_layers import tune_top_layers

    labels, held_out = np.array([sample.label for sample in samples]), np.zeros(len(samples))
    for fold in track(range(_FOLDS), "Trying the top layers"):
        seen, unseen = (np.flatnonzero((folds == fold) == held) for held in (False, True))
        tuned = tune_top_layers(base.folder, [samples[row] for row in seen], device, seed)
        held_out[unseen] = _read(tuned, [samples[row] for row in unseen])[1].log_odds
    calibrated = out_of_fold(Readings(held_out, np.zeros((len(labels), 0)), labels), folds, None)
    if not _clearly_better(labels, calibrated, to_beat):
        return None
    return tune_top_layers(base.folder, samples, device, seed), held_out


def _threshold(
    labels: np.ndarray, probabilities: np.ndarray, precision: float | None
) -> tuple[float, bool]:
    """The threshold, and whether it is that of `precision`."""
    if precision is not None:
        threshold, best = threshold_for_precision(labels, probabilities, precision)
        if threshold is not None:
            return threshold, True
        warn(
            f"a precision of {precision:g} is out of reach: the best here is {best:.2f}; "
            "the threshold of the best F1 is stored"
        )
    return threshold_for_f1(probabilities), False
