"""Gives the network another detector's log-odds on the text, as one more input."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from deadpan.encoders.base import TRUNCATED, VECTORS, Arrays
from deadpan.errors import InputError
from deadpan.hashing import digest
from deadpan.outputs import HEADS, SARCASM
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Member, MemberName
from deadpan.steps.derivation import Derivation


class Stack(Derivation):
    """The member's other outputs pass through, unless the network has its own."""

    member: MemberName
    context: bool = False  # whether the member is given the earlier turns
    # The network takes the member's log-odds times the slope, plus the offset.
    slope: float = 1.0
    offset: float = 0.0

    in_training = True

    @property
    def members(self) -> Sequence[str]:
        return [self.member]

    def reads(self, members: Mapping[str, Member]) -> Collection[str]:
        return ["text"]

    def identify(self, sample: Sample, kit: Kit) -> str | None:
        earlier = [turn.text for turn in self._asked(sample).context]
        return digest([sample.text, earlier]) if sample.has("text") else None

    def _asked(self, sample: Sample) -> Sample:
        """The outer detector says which languages are served. A label would give the answer."""
        context = sample.context if self.context else ()
        return Sample(sample.text, context=context, masked=["language", "labels"])

    def derive(self, samples: Sequence[Sample], kit: Kit) -> list[Arrays | InputError]:
        cases = [Case(self._asked(sample)) for sample in samples]
        kit.members[self.member].run(cases)
        return [
            case.error
            or case.outputs | ({TRUNCATED: np.ones(1, bool)} if case.found.get("truncated") else {})
            for case in cases
        ]

    def apply(self, case: Case, arrays: Arrays) -> None:
        given = {VECTORS: (self.slope * arrays[SARCASM] + self.offset).astype(np.float32)}
        given |= {TRUNCATED: arrays[TRUNCATED]} if TRUNCATED in arrays else {}
        case.sample = case.sample.enriched(self.step, given)
        case.outputs = {name: arrays[name] for name in HEADS if name in arrays}

    def signature(self, kit: Kit) -> str:
        return digest([self.step, kit.members[self.member].fingerprint])
