"""Sends each sample to one of several detectors."""

import time
from collections.abc import Sequence

from pydantic import PrivateAttr

from deadpan.errors import DeadpanError, InputError, NoVerdictError
from deadpan.io.languages import given_language, language_of
from deadpan.io.own_words import own_words
from deadpan.sample import MODALITIES, Sample
from deadpan.steps.base import Case, Kit, MemberName, Step

_RETRY_SECONDS = 300  # or a long table would wait for the network at every chunk
_SILENCE = 1e-4  # of full scale; a muted track stays below it


class Route(Step):
    rules: dict[MemberName, list[str]]  # in order: the modalities and languages that each claims
    otherwise: MemberName

    _failures: dict[str, tuple[float, str]] = PrivateAttr(default_factory=dict)

    @property
    def members(self) -> Sequence[str]:
        return [*self.rules, self.otherwise]

    def pick(self, sample: Sample) -> str:
        return self._choose(Case(sample))[0]

    def _choose(self, case: Case) -> tuple[str, bool]:
        """The member, and whether it was chosen for the language."""
        for member, claimed in self.rules.items():
            if any(name in MODALITIES and _has(case, name) for name in claimed):
                return member, False
            if any(name not in MODALITIES for name in claimed) and _language(case) in claimed:
                return member, True
        return self.otherwise, False

    def __call__(self, cases: Sequence[Case], kit: Kit) -> None:
        sent: dict[tuple[str, bool], list[Case]] = {}
        for case in cases:
            sent.setdefault(self._choose(case), []).append(case)
        for (member, for_language), own in sent.items():
            if not for_language:
                kit.members[member].run(own, kit.cache, kit.wanted)
            elif cause := self._failure(member, own, kit):
                for case in own:
                    case.error = NoVerdictError("detector_unavailable", cause, _language(case))

    def _failure(self, member: str, cases: Sequence[Case], kit: Kit) -> str | None:
        """Run `member`, or say why not: a few foreign rows must not stop all the others."""
        when, cause = self._failures.get(member, (-_RETRY_SECONDS, ""))
        if cause and time.monotonic() < when + _RETRY_SECONDS:
            return cause
        try:
            kit.members[member].run(cases, kit.cache, kit.wanted)
        except DeadpanError as error:
            self._failures[member] = (time.monotonic(), f"{member} is needed, but {error}")
            return self._failures[member][1]
        return None


def _has(case: Case, modality: str) -> bool:
    """A video counts as audio only if it can be heard, so that a mute one changes no verdict."""
    sample = case.sample
    if modality != "audio" or sample.has("audio") or not sample.has("video"):
        return sample.has(modality)
    from deadpan.io.media.audio import load_audio, sound_of

    try:
        sound = sound_of(sample)
        if sound is not None and abs(load_audio(sound, 16_000)).max() > _SILENCE:
            return True
    except InputError:
        return True  # the member says what is wrong with it
    case.warnings.append("the video has no sound")
    return False


def _language(case: Case) -> str | None:
    if "language" not in case.found:
        sample = case.sample
        words = own_words(sample.text or "")
        case.found["language"] = given_language(sample) or language_of(words)
    return case.found["language"]
