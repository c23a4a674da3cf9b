"""Lowers the log-odds of a caption beside guessed tags, whose scatter would flag sincere ones."""

from collections.abc import Sequence

from deadpan.outputs import SARCASM
from deadpan.steps.base import Case, Kit, Step


class GuessedTags(Step):
    shift: float

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        for case in (case for case in cases if "tags" in case.sample.derived):
            beside = [part.sample.has("text") and part.sample.has("tags") for part in case.parts]
            case.outputs[SARCASM][beside] += self.shift
