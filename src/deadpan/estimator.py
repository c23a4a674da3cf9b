"""deadpan as a scikit-learn classifier."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, column_or_1d

from deadpan.data.splits import HELD_SHARE, hold_out
from deadpan.detector import Detector
from deadpan.errors import InputError
from deadpan.files import PathLike
from deadpan.io.cells import parse_label
from deadpan.io.frames import is_frame, samples_from_frame
from deadpan.prediction import Prediction
from deadpan.predictor import as_sample
from deadpan.sample import Sample
from deadpan.steps.calibration import check_threshold

__all__ = ["SarcasmClassifier"]


class SarcasmClassifier(ClassifierMixin, BaseEstimator):
    """`X` is texts, Samples or a data frame; `y` holds two classes, in any spelling of a label.

    `fit` trains a detector as `deadpan.train` does, holding out a tenth of the rows to stop early
    and calibrate. With `model` it trains nothing, and loads that detector. Either way the result
    is `detector_`. The arguments that are not listed here are those of `train`.

    Args:
        model: A trained detector's name or folder.
        threshold: The probability from which `predict` says sarcastic. Default: the detector's.
        random_state: The seed of the training.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        architecture: str | None = None,
        preset: str | None = None,
        config: PathLike | Mapping[str, Any] | None = None,
        modalities: str | Sequence[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        columns: Mapping[str, str] | None = None,
        threshold: float | None = None,
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.model = model
        self.architecture = architecture
        self.preset = preset
        self.config = config
        self.modalities = modalities
        self.settings = settings
        self.columns = columns
        self.threshold = threshold
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train or load `detector_`, and return self. Bad data or options raise InputError."""
        samples, labels = self._samples(X), column_or_1d(y, warn=True)
        if len(samples) != len(labels):
            raise InputError(f"X has {len(samples):,} rows and y has {len(labels):,}")
        check_threshold(self.threshold)
        self.classes_ = unique_labels(labels)
        meanings = [parse_label(name) for name in self.classes_.tolist()]
        if sorted(meanings) != [0, 1]:
            raise InputError(f"y must hold one label for each class, not {self.classes_.tolist()}")
        self._sarcastic = meanings.index(1)
        if self.model is None:
            marks = (labels == self.classes_[self._sarcastic]).tolist()
            labelled = [s.replace(label=mark) for s, mark in zip(samples, marks, strict=True)]
            self.detector_ = self._train(labelled)
        elif any((self.architecture, self.preset, self.config, self.modalities, self.settings)):
            raise InputError("`model` is already trained; leave it out, or the training options")
        else:
            self.detector_ = Detector.load(self.model, device=self.device)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """[rows, 2], in the order of `classes_`."""
        sarcasm = np.array([verdict.probability for verdict in self._verdicts(X)])
        return np.column_stack(
            [1 - sarcasm, sarcasm] if self._sarcastic else [sarcasm, 1 - sarcasm]
        )

    def predict(self, X: Any) -> np.ndarray:
        """One of `classes_` for each row. A row that cannot be judged raises InputError."""
        sarcastic = [
            verdict.sarcastic if self.threshold is None else verdict.probability >= self.threshold
            for verdict in self._verdicts(X)
        ]
        return np.asarray(self.classes_[np.where(sarcastic, self._sarcastic, 1 - self._sarcastic)])

    def _verdicts(self, X: Any) -> Iterator[Prediction]:
        check_is_fitted(self, "detector_")
        for row, result in enumerate(self.detector_.try_many(self._samples(X))):
            if isinstance(result, InputError):
                raise InputError(f"X, row {row}: {result}") from result
            yield result

    def _train(self, samples: list[Sample]) -> Detector:
        from deadpan.training.configure import build_config
        from deadpan.training.fit import fit

        seed = {} if self.random_state is None else {"seed": self.random_state}
        settings = {**(self.settings or {}), **seed}
        config = build_config(
            self.architecture, self.preset, self.config, self.modalities, settings
        )
        return fit(config, *hold_out(samples, HELD_SHARE, config.seed), device=self.device)

    def _samples(self, X: Any) -> list[Sample]:
        if is_frame(X):
            return list(samples_from_frame(X, self.columns))
        if isinstance(X, str):
            raise InputError("X is one text; give a list of them")
        if getattr(X, "ndim", 1) == 2:  # as a ColumnTransformer passes one column on
            if X.shape[1] != 1:
                raise InputError("X has several unnamed columns; give texts, or a data frame")
            X = X[:, 0]
        return list(map(as_sample, X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_class = False
        return tags
