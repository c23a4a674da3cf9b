"""`deadpan.adapt`: fits a trained detector to a few labels from one's own source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from itertools import compress
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from deadpan.data.dataset import DataSource, load_dataset
from deadpan.data.fingerprint import fingerprint
from deadpan.data.grouping import DUPLICATE_KEYS
from deadpan.data.labelled import CHOSEN, Dataset
from deadpan.detector import Detector
from deadpan.errors import InputError, warn
from deadpan.evaluation.metrics import compute_metrics, log_losses, with_intervals
from deadpan.evaluation.thresholds import threshold_for_f1, threshold_for_precision
from deadpan.files import PathLike
from deadpan.outputs import SARCASM, TEXT_VECTOR
from deadpan.progress import note, track
from deadpan.replacing import refuse_overwrite
from deadpan.sample import Sample
from deadpan.steps.base import Case, Step
from deadpan.steps.calibration import logit, share_of_sarcasm, sigmoid
from deadpan.steps.head import Head
from deadpan.steps.labels import Labels
from deadpan.store import folder as stored
from deadpan.store.card import adaptation_card
from deadpan.store.manifest import Adaptation, SentimentAdaptation
from deadpan.store.seen import row_hashes
from deadpan.training.correction import (
    HEAD_PULLS,
    Readings,
    clearly_lower,
    corrected,
    fit_correction,
    out_of_fold,
)
from deadpan.training.sentiment_head import adapt_sentiment

# With fewer labels, folds cannot show that the larger change is the better one.
_ROWS_FOR_A_HEAD, _OF_A_CLASS_FOR_A_HEAD, _ROWS_FOR_LAYERS = 40, 10, 500
_ROWS_FOR_A_THRESHOLD, _FOLDS = 20, 5
_SLACK = 0.05  # of macro F1, which a threshold for the rarer class may give up


class _Change(NamedTuple):
    level: str
    detector: Detector  # whose network is used
    steps: list[Step]  # to add to its own
    held_out: np.ndarray  # each row's log-odds from a fit that had not seen it


def adapt(
    data: DataSource,
    output: PathLike | None = None,
    *,
    model: PathLike | Detector = stored.DEFAULT,
    precision: float | None = None,
    columns: Mapping[str, str] | None = None,
    device: str | None = None,
    seed: int = 0,
) -> Detector:
    """Change a detector as little as its labels justify: its calibration, a head, or top layers.

    It also remembers the labelled rows, and from then on gives each of them its label.

    Args:
        data: Any number of rows of what you will score, labelled for sarcasm, sentiment or both:
            a table, Samples or a data frame. Rows without a label and a test split are left
            alone. Those in the group "chosen" are not taken for a random draw.
        output: The folder to save it to.
        model: The detector to start from. Of a router, such as the default, the member that judges
            most of the labelled texts is taken, and of a cascade, the careful member.
        precision: Store the lowest threshold that reaches this precision. Default: that of the
            best F1.
        columns: Maps roles, such as "text", to column names.
        device: As for `Detector.load`.
        seed: For the folds.

    Returns:
        The detector. Its `manifest.adaptation` has the level, and the scores before and after.

    Raises:
        InputError: The data is bad or has no label, or `output` cannot be replaced.
    """
    if precision is not None and not 0 < precision <= 1:
        raise InputError(f"`precision` must lie between 0 and 1, as 0.7 does, not {precision}")
    if output is not None:
        stored.check_detector_output(output)
    dataset = load_dataset(data, columns, need_labels=False)
    labelled = _labelled(dataset)
    given = model if isinstance(model, Detector) else Detector.load(model, device=device)
    if output is not None:
        refuse_overwrite(output, _folders_of(given))
    given = _for_most_texts(given, labelled)
    while cascade := given.manifest.step("cascade"):
        note("Only the careful member of the cascade is adapted, so the result has its speed")
        given = _for_most_texts(given.members[cascade["careful"]], labelled)
    remembered = (given.manifest.step("labels") or {}).get("rows", {})
    base = given.changed(steps=[s for s in given.manifest.steps if s["step"] != "labels"])
    rows = _judged(base, labelled, dataset)
    samples, cases = (
        [s for s, _ in rows if s.label is not None],
        [c for s, c in rows if s.label is not None],
    )
    readings = _readings(samples, cases)
    labels, before = readings.labels, sigmoid(readings.log_odds)

    # Only a random draw tells the share of sarcasm, and what a threshold would flag.
    drawn = np.array([sample.group != CHOSEN for sample in samples], bool)
    is_enough = drawn.sum() >= _ROWS_FOR_A_THRESHOLD
    base_rate = share_of_sarcasm(labels[drawn]) if is_enough else given.base_rate
    change = _least_change(base, samples, readings, base_rate, device, seed)
    after = sigmoid(change.held_out)
    typical = drawn if is_enough else np.ones_like(drawn)
    threshold, reached = _threshold(readings, change, typical, given.threshold, precision)
    head, felt = _sentiment(change.detector, rows, base, seed)
    earlier_record = given.manifest.adaptation
    if change.detector is not base and not felt and earlier_record and earlier_record.sentiment:
        warn("the tuned layers undo the adapted sentiment; adapt again with its labels")
    remembered = remembered | {
        Labels.key(case.sample): (int(label), round(float(probability), 6))
        for case, label, probability in zip(cases, labels, after, strict=True)
    }
    added = [
        *change.steps,
        *filter(None, [head]),
        *([Labels(rows=remembered)] if remembered else []),
    ]
    record = Adaptation(
        level=change.level,
        data=dataset.public_name,
        fingerprint=fingerprint(dataset.samples),
        rows=len(labels),
        sarcastic=int(labels.sum()),
        precision=precision if reached else None,
        before=with_intervals(labels, before, given.threshold) if len(labels) > 1 else {},
        after=with_intervals(labels, after, threshold) if len(labels) > 1 else {},
        sentiment=felt,
    )
    steps = [*change.detector.manifest.steps, *(step.model_dump(mode="json") for step in added)]
    detector = change.detector.changed(steps=steps, threshold=threshold, adaptation=record)
    detector.card = adaptation_card(detector.manifest, given.card)
    earlier = given.seen.get("adapted", row_hashes([]))
    detector.seen = given.seen | {"adapted": np.append(earlier, row_hashes([s for s, _ in rows]))}
    if output is not None:
        detector.save(output)
    return detector


def _folders_of(detector: Detector) -> list[Path]:
    inner = [folder for member in detector.members.values() for folder in _folders_of(member)]
    return [detector.folder, *inner] if detector.folder else inner


def _for_most_texts(detector: Detector, samples: Sequence[Sample]) -> Detector:
    """Of a router. So labels on Italian reviews teach the member that reads Italian."""
    return mode(detector.pick(Sample(s.text, language=s.language)) for s in samples)


def _labelled(dataset: Dataset) -> list[Sample]:
    """The only rows that may decide anything."""
    rows = [sample for name, split in dataset.splits.items() if name != "test" for sample in split]
    labelled = [row for row in rows if row.label is not None or row.sentiment]
    if not labelled:
        raise InputError(
            f"{dataset.name} has no labels; write 1 or 0 in a column called label, or name the "
            "column with `columns` label=NAME"
        )
    if blank := len(rows) - len(labelled):
        note(f"{blank:,} rows have no label yet, and are left out")
    return labelled


def _judged(
    detector: Detector, labelled: Sequence[Sample], dataset: Dataset
) -> list[tuple[Sample, Case]]:
    judged = list(zip(labelled, _read(detector, labelled), strict=True))
    if failed := [
        f"{dataset.locate(sample)}: {case.error}" for sample, case in judged if case.error
    ]:
        if len(failed) == len(judged):
            raise InputError(f"no labelled row could be judged; the first is {failed[0]}")
        warn(f"{len(failed):,} of {len(judged):,} rows are left out; the first is {failed[0]}")
    return [(sample, case) for sample, case in judged if not case.error]


def _read(detector: Detector, samples: Sequence[Sample]) -> list[Case]:
    return list(track(detector.cases(samples, also=[TEXT_VECTOR]), "Reading", len(samples)))


def _readings(samples: Sequence[Sample], cases: Sequence[Case]) -> Readings:
    return Readings(
        np.array([case.outputs[SARCASM][0, 0] for case in cases], float),
        np.array([case.outputs.get(TEXT_VECTOR, [[]])[0] for case in cases]),
        np.array([sample.label for sample in samples], dtype=int),
    )


def _sentiment(
    detector: Detector, rows: Sequence[tuple[Sample, Case]], base: Detector, seed: int
) -> tuple[Head | None, SentimentAdaptation | None]:
    """`rows` are as `base` read them, so another network must read them again."""
    felt = [
        (s, case)
        for s, case in rows
        if s.sentiment and s.has("text") and TEXT_VECTOR in case.outputs
    ]
    if not felt:
        return None, None
    samples = [sample for sample, _ in felt]
    cases = [case for _, case in felt] if detector is base else _read(detector, samples)
    return adapt_sentiment(cases, [str(s.sentiment) for s in samples], _folds(samples, seed))


def _folds(samples: Sequence[Sample], seed: int) -> np.ndarray:
    """Each row's fold. The classes are dealt evenly, and repeats of a text stay together."""
    keys = [DUPLICATE_KEYS[0](sample) for sample in samples]
    order = sorted(
        np.random.default_rng(seed).permutation(len(keys)), key=lambda r: samples[r].label or 0
    )
    dealt = {key: place % _FOLDS for place, key in enumerate(dict.fromkeys(keys[r] for r in order))}
    return np.array([dealt[key] for key in keys])


def _least_change(
    base: Detector,
    samples: list[Sample],
    readings: Readings,
    base_rate: float,
    device: str | None,
    seed: int,
) -> _Change:
    """Each larger change is taken only where it clearly beats the one that stands."""
    labels, folds = readings.labels, _folds(samples, seed)
    best = _Change("labelled rows", base, [], readings.log_odds)

    def offer(
        level: str, detector: Detector, read: Readings, pulls: Sequence[float | None]
    ) -> _Change:
        tried = {pull: out_of_fold(read, folds, pull) for pull in pulls}
        losses = {pull: log_losses(labels, each) for pull, each in tried.items()}
        lowest = min(losses.values(), key=np.mean)
        # The strongest pull that is not clearly worse does the least harm where the folds mislead.
        pull = next(pull for pull in pulls if not clearly_lower(lowest, losses[pull]))
        is_better = clearly_lower(losses[pull], log_losses(labels, best.held_out))
        if is_better and (
            level == "calibration" or _ranks_as_well(labels, tried[pull], readings.log_odds)
        ):
            return _Change(level, detector, fit_correction(read, pull, base_rate), tried[pull])
        return best

    if len(labels) > 1:
        best = offer("calibration", base, readings, [None])
    enough = min(labels.sum(), (1 - labels).sum()) >= _OF_A_CLASS_FOR_A_HEAD
    if enough and len(labels) >= _ROWS_FOR_A_HEAD and readings.means.size:
        best = offer("head", base, readings, HEAD_PULLS)
    if (
        enough
        and (held_out := _top_layers_held_out(base, samples, folds, device, seed)) is not None
    ):
        # The tuned network will have seen every row, so it is calibrated on the folds' answers.
        best = offer(
            "top layers", base, Readings(held_out, np.zeros((len(labels), 0)), labels), [None]
        )
    if best.level == "top layers":
        from deadpan.training.top_layers import tune_top_layers

        best = best._replace(detector=tune_top_layers(base, samples, device, seed))
    return best


def _ranks_as_well(labels: np.ndarray, changed: np.ndarray, unchanged: np.ndarray) -> bool:
    new, old = (compute_metrics(labels, sigmoid(each))["auc"] or 0 for each in (changed, unchanged))
    return new >= old


def _top_layers_held_out(
    base: Detector, samples: list[Sample], folds: np.ndarray, device: str | None, seed: int
) -> np.ndarray | None:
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

    held_out = np.zeros(len(samples))
    for fold in track(range(_FOLDS), "Trying the top layers"):
        seen, unseen = ([*compress(samples, (folds == fold) == held)] for held in (False, True))
        tuned = tune_top_layers(base, seen, device, seed)
        held_out[folds == fold] = _readings(unseen, _read(tuned, unseen)).log_odds
    return held_out


def _threshold(
    readings: Readings,
    change: _Change,
    typical: np.ndarray,
    earlier: float,
    precision: float | None,
) -> tuple[float, bool]:
    """The threshold, and whether it is that of `precision`. `typical` marks the rows to go by."""
    labels, after = readings.labels, sigmoid(change.held_out)
    if precision is not None:
        threshold, best = threshold_for_precision(labels[typical], after[typical], precision)
        if threshold is not None:
            return threshold, True
        warn(f"a precision of {precision:g} is out of reach: the best here is {best:.2f}")
    kept = earlier
    if change.steps and 0 < earlier < 1:  # where the earlier threshold now lies
        middle = readings.means.mean(axis=0, keepdims=True)
        kept = float(
            sigmoid(corrected(Readings(np.array([logit(earlier)]), middle, labels), change.steps))[
                0
            ]
        )
    if len(labels) < _ROWS_FOR_A_THRESHOLD:
        return kept, False
    # Where the scores tell nothing, the best F1 is that of flagging every row.
    if not (auc := with_intervals(labels, after, kept)["auc"]) or auc[1] <= 0.5:
        warn("the detector cannot predict these labels, so it keeps its verdicts on other rows")
        return kept, False
    for_f1 = threshold_for_f1(after[typical])
    new, old = (compute_metrics(labels, after, each) for each in (for_f1, kept))
    is_better = (new["f1"] or 0) >= (old["f1"] or 0) and (new["macro_f1"] or 0) >= (
        old["macro_f1"] or 0
    ) - _SLACK
    return (for_f1 if is_better else kept), False
