"""Cross-validation: a fresh detector for each fold, scored on the rows that it did not see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from deadpan.config import Config
from deadpan.config.streams import modality_of
from deadpan.data.folds import Fold, make_folds
from deadpan.data.labelled import Dataset
from deadpan.data.splits import hold_out
from deadpan.errors import InputError, warn
from deadpan.evaluation.evaluate import Evaluation, evaluate_after_training
from deadpan.evaluation.metrics import Metrics
from deadpan.evaluation.significance import mean_and_deviation
from deadpan.models.base import FittedModel
from deadpan.models.registry import find_architecture
from deadpan.progress import track
from deadpan.sample import Sample
from deadpan.training.checks import check_samples
from deadpan.training.configure import choose_modalities, supplies
from deadpan.training.fit import fit

_VALID_SHARE = 0.15
# With fewer, the one group that is held out would decide the epoch; speakers are used instead.
_ENOUGH_GROUPS = 5
_INNER_UNIT: Mapping[str, str] = {"speaker": "speaker", "independent": "speaker", "group": "group"}


@dataclass(frozen=True)
class CrossValidation:
    """Each of `folds` has the fold's name as its `split`."""

    protocol: str
    config: Config
    folds: Sequence[Evaluation]

    @cached_property
    def pooled(self) -> Evaluation:
        """All held-out predictions as one test, with intervals."""
        return Evaluation(
            [sample for fold in self.folds for sample in fold.samples],
            np.concatenate([fold.probabilities for fold in self.folds]),
            data=self.folds[0].data,
            split=self.protocol,
            errors=[error for fold in self.folds for error in fold.errors],
        )

    @cached_property
    def mean(self) -> Metrics:
        """Each metric's mean over the folds that define it, as MUStARD reports them."""
        return {name: mean for name, (mean, _) in self._over_folds.items()}

    @cached_property
    def deviation(self) -> Metrics:
        return {name: deviation for name, (_, deviation) in self._over_folds.items()}

    @cached_property
    def _over_folds(self) -> dict[str, tuple[float | None, float | None]]:
        known = {
            name: [value for fold in self.folds if (value := fold[name]) is not None]
            for name in self.pooled.metrics
        }
        return {
            name: mean_and_deviation(values) if values else (None, None)
            for name, values in known.items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "protocol": self.protocol,
            "modalities": list(self.config.streams),
            "folds": [
                {"name": fold.split, "samples": len(fold.samples), **fold.metrics}
                for fold in self.folds
            ],
            "mean": self.mean,
            "deviation": self.deviation,
            "pooled": self.pooled.to_dict(),
        }


def cross_validate(
    dataset: Dataset, config: Config, protocol: str, k: int = 5, device: str | None = None
) -> CrossValidation:
    """Epochs, settings and calibration are chosen inside each fold's training rows."""
    config = choose_modalities(config, dataset.samples)
    check_samples(dataset.samples, set(map(modality_of, config.streams)), dataset.locate)
    dataset = _usable(dataset, config)
    folds = make_folds(dataset, protocol, k, config.seed)
    unit = _INNER_UNIT.get(protocol)
    if config.model.get("validate_by", "") is None:
        config = config.changed({"model.validate_by": unit or "rows"})
    for fold in folds:
        if len({sample.label for sample in fold.train}) < 2:
            raise InputError(
                f"without {fold.name}, every row of {dataset.name} has the same label; "
                "add rows, or choose another protocol"
            )
    results = [_run(dataset, config, fold, unit, device) for fold in track(folds, "Folds")]
    return CrossValidation(protocol, config, results)


def _usable(dataset: Dataset, config: Config) -> Dataset:
    usable = dataset.filter(lambda sample: any(supplies(sample, s) for s in config.streams))
    if left_out := len(dataset.samples) - len(usable.samples):
        warn(f"{left_out:,} rows have no {' or '.join(config.streams)}, and are left out")
    return usable


def _run(
    dataset: Dataset, config: Config, fold: Fold, unit: str | None, device: str | None
) -> Evaluation:
    train, valid = fold.train, list[Sample]()
    # A fitted model makes its own inner folds, and so learns from every training row.
    if not issubclass(find_architecture(config.architecture), FittedModel):
        train, valid = _inner_split(fold.train, unit, config.seed)
    detector = fit(config, train, valid, source=dataset, device=device)
    result = evaluate_after_training(detector, replace(dataset, splits={"test": fold.test}))
    return replace(result, split=fold.name)


def _inner_split(
    samples: list[Sample], unit: str | None, seed: int
) -> tuple[list[Sample], list[Sample]]:
    """Validation rows as new to the model as the test rows will be, where the data allows."""
    units = {"group": ["group", "speaker"], "speaker": ["speaker"]}.get(unit or "", [])
    for by in units:
        distinct = len({getattr(sample, by) for sample in samples})
        if distinct >= (_ENOUGH_GROUPS if by == "group" else 2):
            train, valid = hold_out(samples, _VALID_SHARE, seed, by)
            if all(len({sample.label for sample in part}) == 2 for part in (train, valid)):
                return train, valid
    return hold_out(samples, _VALID_SHARE, seed)
