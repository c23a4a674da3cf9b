"""Sends each sample to one of several detectors."""

from collections.abc import Sequence

from deadpan.sample import MODALITIES, Sample
from deadpan.steps.base import Case, Kit, MemberName, Step


class Route(Step):
    rules: dict[MemberName, list[str]]  # in order: the modalities that each member claims
    otherwise: MemberName

    @property
    def members(self) -> Sequence[str]:
        return [*self.rules, self.otherwise]

    def pick(self, sample: Sample) -> str:
        for member, claimed in self.rules.items():
            if any(name in MODALITIES and sample.has(name) for name in claimed):
                return member
        return self.otherwise

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        sent: dict[str, list[Case]] = {}
        for case in cases:
            sent.setdefault(self.pick(case.sample), []).append(case)
        for member, own in sent.items():
            kit.members[member].run(own, kit.cache, kit.wanted)
