"""The crops of the speaker's face, which `steps/face.py` finds, through a frozen vision model."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from deadpan.encoders.vision.video import VideoPreparer
from deadpan.hashing import digest
from deadpan.io.media.faces import FPS
from deadpan.io.media.video import iter_frames
from deadpan.sample import Sample

_MARGIN = 0.25  # of the face's side; the brow and the chin lie outside the detector's box


class FacePreparer(VideoPreparer):
    def identify(self, sample: Sample) -> str | None:
        boxes = sample.derived.get("face", ())
        return digest([super().identify(sample), boxes.tolist()]) if len(boxes) else None

    def pictures(self, sample: Sample) -> Iterator[Image.Image]:
        assert sample.video is not None
        step = max(round(FPS / (self.config.fps or FPS)), 1)
        boxes = {int(row[0]): row[1:] for row in sample.derived["face"][::step]}
        for number, frame in enumerate(iter_frames(sample.video, FPS)):
            if number in boxes:
                box = boxes[number] * np.tile(frame.size, 2)
                margin = max(_MARGIN * (box[2] - box[0]), 1) * np.array([-1, -1, 1, 1])
                yield frame.crop(tuple((box + margin).round()))
