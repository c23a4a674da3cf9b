"""Gives a row that a person has labelled that label, whatever the network made of it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from deadpan.errors import InputError
from deadpan.io.own_words import with_own_words
from deadpan.outputs import SARCASM
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Step
from deadpan.store.seen import row_hash

_CERTAIN = 40.0  # log-odds


class Labels(Step):
    step: str = "labels"
    # By `key`: the label, and the row's probability from a fit that had not seen it.
    rows: dict[str, tuple[int, float]]

    @staticmethod
    def key(sample: Sample) -> str:
        return row_hash(sample).hex()

    def holds(self, sample: Sample) -> bool:
        """For a sample that no step has seen yet."""
        with suppress(InputError):
            return any(self.key(each) in self.rows for each in (sample, with_own_words(sample)))
        return False

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in (case for case in cases if self.step not in case.sample.masked):
            if known := self.rows.get(self.key(case.sample)):
                label, case.found["overruled"] = known
                case.outputs[SARCASM] = np.array([[_CERTAIN if label else -_CERTAIN]])
