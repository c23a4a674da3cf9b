"""Asks a quick detector first, and a careful one only about what that leaves in doubt."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Self

from pydantic import model_validator

from deadpan.outputs import SARCASM
from deadpan.steps.base import Case, Kit, MemberName, Step
from deadpan.steps.calibration import chance


class Cascade(Step):
    quick: MemberName
    careful: MemberName
    # The quick one is in doubt between these probabilities.
    low: float
    high: float

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not 0 <= self.low <= self.high <= 1:
            raise ValueError("low and high are probabilities, and low comes first")
        return self

    @property
    def members(self) -> Sequence[str]:
        return [self.quick, self.careful]

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        quick, careful = (kit.members[name] for name in self.members)
        beyond = set(careful.modalities) - set(quick.modalities)
        # Only the careful one can give what `adapt` and the plots ask for.
        tried = [] if kit.wanted else [c for c in cases if not any(map(c.sample.has, beyond))]
        tried = [case for case in tried if not careful.remembers(case.sample)]
        trials = [Case(case.sample) for case in tried]
        quick.run(trials, kit.cache)
        for case, trial in zip(tried, trials, strict=True):
            if self._is_settled(trial):
                for each in fields(Case):
                    setattr(case, each.name, getattr(trial, each.name))
        careful.run([case for case in cases if not case.outputs], kit.cache, kit.wanted)

    def _is_settled(self, trial: Case) -> bool:
        if trial.error or trial.found.get("truncated"):
            return False
        return not self.low <= chance(float(trial.outputs[SARCASM][0, 0])) <= self.high
