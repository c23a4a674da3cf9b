"""Where the speaker's face is in a clip."""

from collections.abc import Sequence

import numpy as np

from deadpan.encoders.base import Arrays
from deadpan.errors import InputError
from deadpan.hashing import digest
from deadpan.io.media import faces
from deadpan.io.media.audio import load_audio, sound_of
from deadpan.io.media.clip_info import clip_hash, media_info
from deadpan.io.media.video import iter_frames
from deadpan.sample import Sample
from deadpan.steps.base import Case, Kit
from deadpan.steps.derivation import Derivation, on_each_picture

_VERSION = 1  # raise it when the same clip would give other boxes


class Face(Derivation):
    in_training = True

    def identify(self, sample: Sample, kit: Kit) -> str | None:
        if sample.video is None or not media_info(sample.video).has_video:
            return None
        sound = sound_of(sample)
        return digest([clip_hash(sample.video), sound is not None and clip_hash(sound)])

    def derive(self, samples: Sequence[Sample], kit: Kit) -> list[Arrays | InputError]:
        def find(sample: Sample) -> Arrays:
            assert sample.video is not None
            source = sound_of(sample)
            sound = np.zeros(0) if source is None else load_audio(source, faces.RATE)
            boxes = faces.speakers_face(iter_frames(sample.video, faces.FPS), sound)
            # The cache takes no empty array, so the boxes follow a row of zeros.
            return {"boxes": np.vstack([np.zeros((1, 5), np.float32), boxes])}

        return on_each_picture(find, samples)

    def apply(self, case: Case, arrays: Arrays) -> None:
        case.sample = case.sample.enriched(self.step, arrays["boxes"][1:])
        if len(arrays["boxes"]) == 1:
            case.warnings += [
                "no face moves with the voice: the speaker is off screen, or turned away"
            ]

    def signature(self, kit: Kit) -> str:
        return digest([self.step, _VERSION])
