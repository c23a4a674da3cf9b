"""Frames through a frozen vision model. With ResNet-152, MUStARD's pool5 features."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from deadpan.config import EncoderConfig
from deadpan.encoders.base import VECTORS, Arrays, Blueprint, Preparer
from deadpan.encoders.frozen import pin_frozen, pool, pooled_width, read_settings
from deadpan.encoders.vision.framing import Framing
from deadpan.io.media.clip_info import clip_hash, media_info
from deadpan.io.media.video import iter_frames
from deadpan.sample import Sample

PAPER_MODEL = "microsoft/resnet-152"
_PAPER_SHORT_SIDE, _PAPER_CROP = 256, 224
_FRAMES_AT_ONCE = 8


class VideoPreparer(Preparer):
    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        super().__init__(stream, pin_frozen(stream, config, PAPER_MODEL), folder)
        self._framing = Framing.of(self.config)

    @property
    def width(self) -> int:
        settings = read_settings(self.config)
        settings = settings.get("vision_config", settings)
        width = settings.get("hidden_sizes", [settings.get("hidden_size")])[-1]
        if width is None:  # The file leaves it to the architecture's default.
            width = self._features([self._pixels(Image.new("RGB", (1, 1)))]).shape[1]
        return pooled_width(width, self.config.pooling)

    def identify(self, sample: Sample) -> str | None:
        if sample.video is None or not media_info(sample.video).has_video:
            return None
        return clip_hash(sample.video)

    def prepare(self, sample: Sample) -> Arrays:
        frames = map(self._pixels, self.pictures(sample))
        return {VECTORS: pool(self._blocks(frames), self.config.pooling).astype(np.float32)}

    def pictures(self, sample: Sample) -> Iterator[Image.Image]:
        assert sample.video is not None
        return iter_frames(sample.video, self.config.fps)

    def _pixels(self, frame: Image.Image) -> np.ndarray:
        """The paper's steps: short side to 256, the central 224, the model's normalisation."""
        crop, shortest = self._framing.side, min(frame.size)
        side = crop * _PAPER_SHORT_SIDE // _PAPER_CROP
        width, height = (length * side // shortest for length in frame.size)
        left, top = round((width - crop) / 2), round((height - crop) / 2)
        # Resizing only the part that is kept gives the same pixels, whatever the frame's shape.
        across, down = frame.width / width, frame.height / height
        box = (left * across, top * down, (left + crop) * across, (top + crop) * down)
        values = np.asarray(frame.resize((crop, crop), Image.Resampling.BILINEAR, box)) / 255
        values = (values - self._framing.mean) / self._framing.deviation
        return values.transpose(2, 0, 1).astype(np.float32)

    def _blocks(self, frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        while batch := list(islice(frames, _FRAMES_AT_ONCE)):
            yield self._features(batch)

    def _features(self, frames: list[np.ndarray]) -> np.ndarray:
        def build(weights: Any) -> Any:
            from deadpan.encoders.vision.transformer import FrameFeatures

            return FrameFeatures(self.config)

        rows = [{"pixels": frame} for frame in frames]
        return np.stack(self.run_network(Blueprint(self.stream, build), rows))
