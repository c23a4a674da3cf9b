"""A clip's words, where it comes without them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from deadpan.encoders.base import Arrays
from deadpan.errors import InputError, NothingToJudgeError
from deadpan.hashing import digest
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit, Member
from deadpan.steps.derivation import Derivation

_VERSION = 4  # raise it when the same clip would give other words


class Transcript(Derivation):
    model: str  # a Whisper model

    def reads(self, members: Mapping[str, Member]) -> Collection[str]:
        return ["audio"]

    def identify(self, sample: Sample, kit: Kit) -> str | None:
        if sample.has("text") or "text" in sample.masked:
            return None
        if not sample.has("audio") and not sample.has("video"):
            return None
        from deadpan.io.media.audio import sound_of
        from deadpan.io.media.clip_info import clip_hash

        sound = sound_of(sample)
        return None if sound is None else clip_hash(sound)

    def derive(self, samples: Sequence[Sample], kit: Kit) -> list[Arrays | InputError]:
        from deadpan.backends.transcriber import Transcriber

        transcriber = Transcriber(self.model, kit.backend().asked_device)
        results: list[Arrays | InputError] = []
        for sample in samples:
            sound = sample.video if sample.audio is None else sample.audio
            assert sound is not None
            try:
                if not (heard := transcriber.text(sound)):
                    raise NothingToJudgeError(
                        "nothing to judge: no speech was heard; give the text"
                    )
                results.append({"text": np.frombuffer(heard.encode(), np.uint8)})
            except InputError as error:
                results.append(error)
        return results

    def apply(self, case: Case, arrays: Arrays) -> None:
        text = case.found["transcript"] = arrays["text"].tobytes().decode()
        case.sample = case.sample.enriched(self.step, text, text=text)

    def signature(self, kit: Kit) -> str:
        return digest([self.step, self.model, _VERSION])
