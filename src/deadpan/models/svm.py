"""MUStARD's classifier: an RBF support vector machine on the streams' concatenated vectors."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from deadpan.config.presets import BERT
from deadpan.encoders.network import Features
from deadpan.errors import InputError
from deadpan.models.base import Output, Targets, logits_from_margin
from deadpan.models.vectors import VectorModel, check_classes, inner_folds

PENALTIES = (1, 10, 30, 500, 1000)
# The kernel matrix is held whole: 5 GB at this many rows.
_MOST_ROWS = 25_000
_ROWS_TO_CHOOSE_ON = 4000
_ROWS_AT_ONCE = 1024
_PAPER_TEXT = {"name": BERT, "pooling": "cls_last4", "normaliser": "spacing"}


class SVM(VectorModel):
    """scikit-learn solves it; the support vectors are kept as tensors, so nothing is pickled."""

    class Options(VectorModel.Options):
        C: float | None = Field(None, gt=0)  # None chooses among the paper's on inner folds
        standardise: bool = True

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {
            "text": _PAPER_TEXT,
            "context": _PAPER_TEXT,
            "tags": {"kind": "text", **_PAPER_TEXT},
            "image": {"pooling": "mean"},
            "audio": {"kind": "acoustic"},
            "video": {"name": "microsoft/resnet-152", "fps": None, "pooling": "mean"},
        },
        # No offset, so that the verdict stays the machine's own.
        "train": {"calibration": "temperature"},
    }

    options: Options
    supports: Tensor
    weights: Tensor
    bias: Tensor
    gamma: Tensor
    penalty: Tensor

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.register_buffer("supports", torch.zeros(0, sum(self.widths)))
        self.register_buffer("weights", torch.zeros(0))
        for name in ("bias", "gamma", "penalty"):
            self.register_buffer(name, torch.zeros(()))

    def fit_fusion(self, features: Features) -> None:
        """Learn what `fuse` and `kernel` need. Labels play no part."""
        self.fit_scaling(features, self.options.standardise)
        vectors = self.fuse(features)
        # scikit-learn's gamma="scale" is taken from its input, which is centred only if scaled.
        self.gamma = scale_gamma(vectors if self.options.standardise else vectors + self.centre)

    def fuse(self, features: Features) -> Tensor:
        return self.joined(features)

    def kernel(self, left: Tensor, right: Tensor) -> Tensor:
        squares = left.square().sum(dim=1)[:, None] + right.square().sum(dim=1)
        return torch.exp(-self.gamma * (squares - 2 * left @ right.T))

    def fit(self, features: Features, targets: Targets, seed: int) -> Tensor | None:
        labels = check_classes(targets)
        if len(labels) > _MOST_ROWS:
            raise InputError(
                f"a support vector machine takes up to {_MOST_ROWS:,} training rows, not "
                f"{len(labels):,}; use fewer, or `architecture` additive"
            )
        self.cpu().fit_fusion(features)
        vectors = self.fuse(features)
        gram = np.empty((len(labels), len(labels)))
        for start in range(0, len(labels), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            gram[block] = self.kernel(vectors[block], vectors).numpy()
        penalty, held_out = self._choose_penalty(gram, targets, seed)
        machine = _solve(gram, labels, penalty)
        self.supports = vectors[machine.support_].float()
        self.weights = torch.tensor(machine.dual_coef_[0]).float()
        self.bias = torch.tensor(machine.intercept_[0]).float()
        self.penalty = torch.tensor(float(penalty))
        return held_out

    def forward(self, features: Features) -> Output:
        vectors = self.fuse(features)
        likeness = self.kernel(vectors, self.supports.to(vectors.dtype))
        margin = likeness @ self.weights.to(vectors.dtype) + self.bias
        return Output(logits_from_margin(margin.float()))

    def _choose_penalty(
        self, gram: np.ndarray, targets: Targets, seed: int
    ) -> tuple[float, Tensor | None]:
        """The C with the best weighted F1 on inner folds, and its held-out decision values."""
        from sklearn.metrics import f1_score

        penalties = PENALTIES if self.options.C is None else (self.options.C,)
        rows = np.sort(np.random.default_rng(seed).permutation(len(gram))[:_ROWS_TO_CHOOSE_ON])
        targets = targets[torch.from_numpy(rows)]
        labels, folds = targets.labels.numpy(), inner_folds(targets, self.options.validate_by, seed)
        if not folds:
            return penalties[0], None
        margins = np.zeros((len(penalties), len(rows)))
        for train, held in folds:
            seen, unseen = (gram[np.ix_(rows[part], rows[train])] for part in (train, held))
            for index, penalty in enumerate(penalties):
                margins[index, held] = _solve(seen, labels[train], penalty).decision_function(
                    unseen
                )
        best = int(np.argmax([f1_score(labels, row > 0, average="weighted") for row in margins]))
        return penalties[best], torch.from_numpy(margins[best]) if len(rows) == len(gram) else None


def scale_gamma(vectors: Tensor) -> Tensor:
    spread = vectors.shape[1] * vectors.var(correction=0)
    return torch.where(spread > 0, 1 / spread, 1.0).float()


def _solve(gram: np.ndarray, labels: np.ndarray, penalty: float) -> Any:
    from sklearn.svm import SVC

    return SVC(C=penalty, kernel="precomputed").fit(gram, labels)
