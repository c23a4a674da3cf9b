"""Adds a linear score of the text's vector to an output, as `adapt` fitted it."""

from collections.abc import Sequence

import numpy as np

from deadpan.outputs import SARCASM, TEXT_VECTOR
from deadpan.steps.base import Case, Kit, Step


class Head(Step):
    output: str = SARCASM
    weights: list[list[float]]  # a row for each of the output's values
    bias: list[float] = [0.0]

    needs = (TEXT_VECTOR,)

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        vectors = np.concatenate([case.outputs[TEXT_VECTOR] for case in cases])
        # A product of two matrices could round a row's sum differently in another batch.
        scores = np.einsum("rw,vw->rv", vectors, np.array(self.weights)) + self.bias
        for case, score in zip(cases, scores, strict=True):
            case.outputs[self.output] = case.outputs.get(self.output, 0) + score[None]
