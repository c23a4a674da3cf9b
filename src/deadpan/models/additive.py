"""A linear score for each stream, summed. It suits the few hundred lines of a dialogue corpus."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from deadpan.encoders.network import Features
from deadpan.errors import InputError
from deadpan.models.base import Output, Targets, logits_from_margin
from deadpan.models.vectors import Split, VectorModel, check_classes, inner_folds

# For each dimension of a standardised stream.
PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30])
# Near a probability of one half, log-odds are four times its distance from there.
_TO_LOG_ODDS = 4


class Additive(VectorModel):
    """Each stream has a ridge regression. Inner folds choose its penalty and its weight in the sum.

    When those folds hold out speakers or groups, each label is taken relative to its speaker's
    mean, so that recognising a voice, a show or a recording channel earns nothing.
    """

    class Options(VectorModel.Options):
        # With only a few groups to hold out, the inner folds choose these badly.
        penalty: float | None = Field(None, gt=0)
        shares: dict[str, NonNegativeFloat] | None = None  # the spread of each stream's score

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {
            "text": {
                "name": "FacebookAI/roberta-base",
                "layers": 9,
                "pooling": "mean",
                "normaliser": "spacing",
            },
            "audio": {"pooling": "statistics", "from_layers": [1, 2, 3, 4, 5, 6]},
            "context": {"name": "intfloat/e5-small-v2", "layers": 10},
        },
        "train": {"calibration": "temperature"},
    }

    options: Options
    weights: Tensor
    bias: Tensor

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        if options.shares is not None and options.shares.keys() != widths.keys():
            raise InputError(f"setting model.shares: give one for each of {', '.join(widths)}")
        super().__init__(widths, options)
        self.register_buffer("weights", torch.zeros(sum(self.widths)))
        self.register_buffer("bias", torch.zeros(()))

    def fit(self, features: Features, targets: Targets, seed: int) -> Tensor | None:
        labels = check_classes(targets)
        self.cpu().fit_scaling(features)
        folds = inner_folds(targets, self.options.validate_by, seed)
        owners = np.zeros_like(labels)
        if self.options.validate_by in ("speaker", "group"):
            owners = targets.speakers.numpy()
        if not _centred(labels, owners).any():  # no speaker has lines of both classes
            owners = np.zeros_like(labels)
        parts = self.joined(features).split(self.widths, dim=1)
        penalties = np.array([self.options.penalty]) if self.options.penalty else PENALTIES
        fitted = [_fit_stream(part.numpy(), labels, owners, folds, penalties) for part in parts]
        held_out = np.stack([scores for _, scores in fitted], axis=1)
        shares = self._weigh(_centred(held_out, owners), _centred(labels, owners))
        weights = [share * slopes for share, (slopes, _) in zip(shares, fitted, strict=True)]
        self.weights = _TO_LOG_ODDS * torch.from_numpy(np.concatenate(weights)).float()
        # The known speakers' share of sarcasm says nothing of a new speaker's.
        self.bias.fill_(0 if owners.any() else _TO_LOG_ODDS * (labels.mean() - 0.5))
        return torch.from_numpy(_TO_LOG_ODDS * held_out @ shares) + self.bias if folds else None

    def _weigh(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The non-negative factors under which the streams' scores add up best to the targets."""
        from scipy.optimize import nnls

        if self.options.shares is None:
            best: np.ndarray = nnls(scores, targets)[0]
            return best if best.any() else np.full(len(best), 1 / len(best))
        spreads = scores.std(axis=0)
        shares = np.array([self.options.shares[name] for name in self.streams])
        shares /= np.where(spreads > 0, spreads, 1)
        return shares * (nnls((scores @ shares)[:, None], targets)[0][0] or 0.01)

    def forward(self, features: Features) -> Output:
        vectors = self.joined(features)
        margin = vectors @ self.weights.to(vectors.dtype) + self.bias
        return Output(logits_from_margin(margin.float()))


def _fit_stream(
    vectors: np.ndarray,
    labels: np.ndarray,
    owners: np.ndarray,
    folds: list[Split],
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes under the best penalty, and each row's score from a fit that did not see it."""
    scores = np.zeros((len(labels), len(penalties)))
    for train, held in folds:
        centre = vectors[train].mean(axis=0)
        slopes = _ridge(vectors[train] - centre, _centred(labels[train], owners[train]), penalties)
        scores[held] = (vectors[held] - centre) @ slopes
    spread = _centred(scores, owners)
    correlations = _centred(labels, owners) @ spread / (np.linalg.norm(spread, axis=0) + 1e-12)
    best = int(correlations.argmax())
    return _ridge(vectors, _centred(labels, owners), penalties)[:, best], scores[:, best]


def _ridge(vectors: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """A column of slopes for each penalty."""
    from sklearn.linear_model import ridge_regression

    repeated = np.repeat(targets[:, None], len(penalties), axis=1)
    slopes = ridge_regression(vectors, repeated, penalties * vectors.shape[1], solver="cholesky")
    return np.atleast_2d(slopes).T


def _centred(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    centred = values.astype(float)
    for owner in np.unique(owners):
        centred[owners == owner] -= centred[owners == owner].mean(axis=0)
    return centred
