"""Where the speaker's face is in a clip."""

from collections.abc import Sequence

import numpy as np

from deadpan.encoders.base import Arrays, digest
from deadpan.enrich.base import Enricher, on_each_picture
from deadpan.errors import InputError
from deadpan.media import faces
from deadpan.media.audio import load_audio, sound_of
from deadpan.media.probe import clip_hash, probe
from deadpan.media.video import iter_frames
from deadpan.sample import Sample

_VERSION = 1  # raise it when the same clip would give other boxes


class SpeakersFace(Enricher):
    reads, in_training = "video", True

    def identify(self, sample: Sample) -> str | None:
        if sample.video is None or not probe(sample.video).has_video:
            return None
        sound = sound_of(sample)
        return digest([clip_hash(sample.video), sound is not None and clip_hash(sound)])

    def derive(self, samples: Sequence[Sample]) -> list[Arrays | InputError]:
        def find(sample: Sample) -> Arrays:
            assert sample.video is not None
            source = sound_of(sample)
            sound = np.zeros(0) if source is None else load_audio(source, faces.RATE)
            boxes = faces.speakers_face(iter_frames(sample.video, faces.FPS), sound)
            return {"boxes": np.vstack([np.zeros((1, 5), np.float32), boxes])}  # never empty

        return on_each_picture(find, samples)

    def apply(self, sample: Sample, arrays: Arrays) -> Sample:
        return sample.enriched(self.name, arrays["boxes"][1:])

    def doubts(self, sample: Sample) -> list[str]:
        if self.name in sample.derived and not len(sample.derived[self.name]):
            return ["no face moves with the voice: the speaker is off screen, or turned away"]
        return []

    def signature(self) -> str:
        return digest([self.name, _VERSION])
