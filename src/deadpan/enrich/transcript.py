"""A clip's words, where it comes without them."""

from collections.abc import Sequence

import numpy as np

from deadpan.encoders.base import Arrays, digest
from deadpan.enrich.base import Enricher
from deadpan.errors import InputError, NothingToJudgeError
from deadpan.sample import Sample


class Transcript(Enricher):
    reads = "audio"

    def identify(self, sample: Sample) -> str | None:
        if sample.has("text") or "text" in sample.masked:
            return None
        if not sample.has("audio") and not sample.has("video"):
            return None
        from deadpan.media.audio import sound_of
        from deadpan.media.probe import clip_hash

        sound = sound_of(sample)
        return None if sound is None else clip_hash(sound)

    def derive(self, samples: Sequence[Sample]) -> list[Arrays | InputError]:
        from deadpan.enrich.transcriber import Transcriber

        transcriber = Transcriber(self.config.name, self.host.runtime)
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

    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        text = arrays["text"].tobytes().decode()
        return sample.enriched(self.name, text, text=text)

    def signature(self) -> str:
        return digest([self.name, self.config.name, 3])
