"""Judges one sample again and again, with one part changed and the others held."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from deadpan.errors import InputError, NothingToJudgeError
from deadpan.prediction import Prediction
from deadpan.predictor import Predictor
from deadpan.sample import Sample


class Variants:
    """Scores are log-odds, which unlike probabilities still move when a verdict is sure."""

    def __init__(self, predictor: Predictor, sample: Sample) -> None:
        self._predictor = predictor
        sample = sample.replace(masked={*sample.masked, "labels"})  # they would hide the reasons
        self.prediction = prediction = self.judge(sample)
        # A few of its words alone may look like another language.
        sample = sample.replace(masked={*sample.masked, "language"})
        self.prior = math.log(predictor.base_rate / (1 - predictor.base_rate))
        self.log_odds = prediction.log_odds
        # What was heard and seen is held as given, so that no variant derives it again.
        if prediction.transcript is not None:
            sample = sample.replace(text=prediction.transcript)
        words = prediction.picture_text
        # The parts through which the model sees the picture.
        self._picture = ["tags"] * bool(prediction.tags) + ["picture_text"] * bool(words)
        if self._picture and "image" in prediction.modalities:
            sample = sample.replace(picture_text=words, image=None)
            if tags := prediction.tags:
                sample = sample.enriched("tags", tags, tags=tags)
        self.sample = sample

    def judge(self, sample: Sample) -> Prediction:
        (result,) = self._predictor.try_many([sample])
        if isinstance(result, InputError):
            raise result
        return result

    def reads(self, modality: str) -> bool:
        """Whether the model itself is given `modality`. A picture may reach it as words."""
        return any(modality in self._as_given(name) for name in self.prediction.modalities)

    def with_only(self, coalitions: Iterable[Collection[str]]) -> np.ndarray:
        """The score from each set of the prediction's modalities, with the others absent."""
        used = self.prediction.modalities
        absent = (
            [p for name in used if name not in c for p in self._as_given(name)] for c in coalitions
        )
        return self._score([self.sample.without(*names) for names in absent])

    def with_each(self, modality: str, values: Iterable[Any]) -> np.ndarray:
        """The score with each of `values` as `modality`. An empty one leaves it absent."""
        changed = (self.sample.replace(**{modality: value}) for value in values)
        return self._score([v if v.has(modality) else v.without(modality) for v in changed])

    def _as_given(self, modality: str) -> list[str]:
        return self._picture if modality == "image" and self._picture else [modality]

    def _score(self, samples: list[Sample]) -> np.ndarray:
        """With nothing at all to judge, the best guess is the base rate."""
        scores = []
        for result in self._predictor.try_many(samples):
            if isinstance(result, InputError) and not isinstance(result, NothingToJudgeError):
                raise result
            scores.append(self.prior if isinstance(result, InputError) else result.log_odds)
        return np.array(scores)
