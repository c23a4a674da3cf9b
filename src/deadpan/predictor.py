"""What scoring, scanning, evaluating, explaining and serving need: Samples in, Predictions out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

from deadpan.errors import InputError
from deadpan.sample import Prediction, Sample


class Predictor(Protocol):
    """A Detector is one, and so is the chooser between the bundled ones."""

    @property
    def modalities(self) -> tuple[str, ...]:
        """The inputs that it can use."""

    @property
    def threshold(self) -> float:
        """The probability from which its verdict is sarcastic."""

    @property
    def base_rate(self) -> float:
        """The share of sarcasm that its probabilities assume."""

    @property
    def name(self) -> str:
        """What to call it in a report or a reply."""

    @property
    def fingerprint(self) -> str:
        """Equal only for predictors that give the same verdicts."""

    def pick(self, sample: Sample) -> Predictor:
        """The one that judges `sample`: itself, unless it chooses among others."""

    def try_many(
        self, samples: Iterable[Sample], *, cache: bool = False
    ) -> Iterator[Prediction | InputError]:
        """For each sample in order, its verdict or else its error.

        With `cache`, what is slow to compute may be kept on disk.
        """
