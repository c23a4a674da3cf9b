"""What the fitted models share: one scaled vector for each stream, and folds to choose on."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from deadpan.config import Settings
from deadpan.encoders.network import Features
from deadpan.errors import InputError
from deadpan.models.base import FittedModel, Targets

INNER_FOLDS = 5
Split = tuple[np.ndarray, np.ndarray]


class VectorModel(FittedModel):
    """An absent stream counts as the training data's mean, which is evidence of nothing."""

    class Options(Settings):
        # What the folds that choose settings keep together. None follows `protocol`, or is rows.
        validate_by: Literal["rows", "speaker", "group"] | None = None

    centre: Tensor
    scale: Tensor

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.widths = list(widths.values())
        self.register_buffer("centre", torch.zeros(sum(self.widths)))
        self.register_buffer("scale", torch.ones(sum(self.widths)))

    def fit_scaling(self, features: Features, standardise: bool = True) -> None:
        found = [features[name].mean()[features[name].present].double() for name in self.streams]
        self.centre = torch.cat([rows.mean(dim=0) for rows in found]).nan_to_num().float()
        deviation = torch.cat([rows.std(dim=0, correction=0) for rows in found]).float()
        self.scale = torch.where((deviation > 1e-10) & standardise, deviation, 1.0)

    def joined(self, features: Features) -> Tensor:
        """The streams' centred and scaled vectors side by side, in the best precision to hand."""
        precision = torch.float32 if self.centre.is_mps else torch.float64
        parts = zip(self.centre.split(self.widths), self.scale.split(self.widths), strict=True)
        scaled = [
            (features[name].mean().to(precision) - centre) / scale * features[name].present[:, None]
            for name, (centre, scale) in zip(self.streams, parts, strict=True)
        ]
        return torch.cat(scaled, dim=1)


def check_classes(targets: Targets) -> np.ndarray:
    labels = targets.labels.numpy()
    if len(set(labels)) < 2:
        raise InputError("the training rows all have one label; add rows of the other class")
    return labels


def inner_folds(targets: Targets, by: str | None, seed: int) -> list[Split]:
    """Folds of the training rows, each with both classes to learn from; none if rows are too few.

    Where whole groups or speakers cannot be held out, the next smaller unit is.
    """
    from sklearn.model_selection import GroupKFold, StratifiedKFold

    labels = targets.labels.numpy()
    owners = {"group": [targets.groups, targets.speakers], "speaker": [targets.speakers]}
    for units in owners.get(by or "rows", []):
        if (count := min(len(units.unique()), INNER_FOLDS)) > 1:
            folds = list(GroupKFold(count).split(labels, labels, units.numpy()))
            if all(len(set(labels[train])) == 2 for train, _ in folds):
                return folds
    if (count := min(np.bincount(labels, minlength=2).min(), INNER_FOLDS)) < 2:
        return []
    return list(StratifiedKFold(count, shuffle=True, random_state=seed).split(labels, labels))
