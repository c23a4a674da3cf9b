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

    def __init__(self, predictor: Predictor, sample: Sample, prediction: Prediction) -> None:
        self._predictor = predictor
        self.prediction = prediction
        self.prior = math.log(predictor.base_rate / (1 - predictor.base_rate))
        self.log_odds = prediction.log_odds
        # What was heard and seen is held as given, so that no variant derives it again.
        if prediction.transcript is not None:
            sample = sample.replace(text=prediction.transcript)
        elif prediction.own_words:
            sample = sample.replace(text=prediction.own_words)
        words = prediction.picture_text
        # The parts through which the model sees the picture.
        self._picture = ["tags"] * bool(prediction.tags) + ["picture_text"] * bool(words)
        if self._picture and "image" in prediction.modalities:
            sample = sample.replace(picture_text=words, image=None)
            if tags := prediction.tags:
                sample = sample.enriched("tags", tags, tags=tags)
        self.sample = _in_any_language(sample)

    def overflows(self, text: str) -> bool:
        """Whether the end of `text` would be left unread."""
        return verdict_on(self._predictor, _in_any_language(Sample(text))).truncated

    def reads(self, modality: str) -> bool:
        """Whether the model itself is given `modality`. A picture may reach it as words."""
        return any(modality in self._as_given(name) for name in self.prediction.modalities)

    def with_only(self, coalitions: Iterable[Collection[str]]) -> np.ndarray:
        """The score from each set of the prediction's modalities, with the others absent.

        It is NaN where they give the detector nothing to judge, as the earlier turns alone do.
        """
        used = self.prediction.modalities
        absent = (
            [p for name in used if name not in c for p in self._as_given(name)] for c in coalitions
        )
        return self._score([self.sample.without(*names) for names in absent])

    def with_each(self, modality: str, values: Iterable[Any]) -> np.ndarray:
        """The score with each of `values` as `modality`. An empty one leaves it absent."""
        changed = (self.sample.replace(**{modality: value}) for value in values)
        samples = [each if each.has(modality) else each.without(modality) for each in changed]
        return self.or_prior(self._score(samples))

    def or_prior(self, scores: np.ndarray) -> np.ndarray:
        """With nothing at all to judge, the best guess is the base rate."""
        return np.where(np.isnan(scores), self.prior, scores)

    def _as_given(self, modality: str) -> list[str]:
        return self._picture if modality == "image" and self._picture else [modality]

    def _score(self, samples: list[Sample]) -> np.ndarray:
        scores = []
        for result in self._predictor.try_many(samples):
            if isinstance(result, InputError) and not isinstance(result, NothingToJudgeError):
                raise result
            scores.append(math.nan if isinstance(result, InputError) else result.log_odds)
        return np.array(scores)


def verdict_on(predictor: Predictor, sample: Sample) -> Prediction:
    (result,) = predictor.try_many([sample])
    if isinstance(result, InputError):
        raise result
    return result


def _in_any_language(sample: Sample) -> Sample:
    """A few words of a text may look foreign, and must be judged all the same."""
    return sample.replace(masked=sample.masked | {"language"})
