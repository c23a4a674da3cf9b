"""The size, crop and scale at which a vision encoder takes its pictures."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor

# A processor of both text and pictures, as CLIP has, saves the second.
_FILES = ("preprocessor_config.json", "processor_config.json")


@dataclass(frozen=True)
class Framing:
    """How a model wants its pictures: a square of `side`, then `mean` and `deviation`."""

    side: int
    crop: float | None  # the centred share of the short side to keep; None squeezes it all in
    resample: int
    mean: list[float]
    deviation: list[float]

    @classmethod
    def of(cls, config: EncoderConfig) -> Framing:
        folder = pretrained.folder_of(config, _FILES)
        read = (json.loads((folder / n).read_bytes()) for n in _FILES if (folder / n).is_file())
        if (settings := next(read, None)) is None:
            raise InputError(f"{config.name} has no {_FILES[0]}; it is not a vision encoder")
        settings = settings.get("image_processor", settings)
        size = settings.get("size", 224)
        side, crop = _side(size), settings.get("crop_pct")
        if settings.get("do_center_crop") and settings.get("crop_size"):
            side, crop = _side(settings["crop_size"]), _side(settings["crop_size"]) / side
        elif crop is None and isinstance(size, dict) and "shortest_edge" in size:
            crop = 1
        normalised = settings.get("do_normalize", True)
        return cls(
            side=config.image_size or side,
            crop=crop and min(crop, 1),
            resample=settings.get("resample", 2),
            mean=settings.get("image_mean", [0.5] * 3) if normalised else [0] * 3,
            deviation=settings.get("image_std", [0.5] * 3) if normalised else [1] * 3,
        )

    @property
    def short_side(self) -> int:
        return round(self.side / (self.crop or 1))

    def pixels(self, picture: Image) -> np.ndarray:
        """[side, side, 3] bytes."""
        width, height = picture.size
        box = None
        if self.crop:
            kept = min(width, height) * self.crop
            box = ((width - kept) / 2, (height - kept) / 2, (width + kept) / 2, (height + kept) / 2)
        return np.asarray(picture.resize((self.side, self.side), self.resample, box))

    def scaled(self, pixels: Tensor) -> Tensor:
        """From a batch of those bytes to what the model takes."""
        values = pixels.float()
        mean, deviation = (255 * values.new_tensor(each) for each in (self.mean, self.deviation))
        return ((values - mean) / deviation).permute(0, 3, 1, 2)


def _side(size: Any) -> int:
    return int(size.get("shortest_edge") or size["height"]) if isinstance(size, dict) else size
