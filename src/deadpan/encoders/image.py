"""Pictures as pixels for any Hugging Face vision encoder."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.base import Arrays, Preparer, check_pooling
from deadpan.errors import InputError
from deadpan.media.source import content_hash
from deadpan.sample import Sample

if TYPE_CHECKING:
    from PIL.Image import Image

    from deadpan.encoders.network import Encoder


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
        file = pretrained.folder_of(config) / "preprocessor_config.json"
        if not file.is_file():
            raise InputError(f"{config.name} has no {file.name}; it is not a vision encoder")
        settings = json.loads(file.read_text(encoding="utf-8"))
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


def _side(size: Any) -> int:
    return int(size.get("shortest_edge") or size["height"]) if isinstance(size, dict) else size


class ImagePreparer(Preparer):
    portable = True

    def __init__(self, stream: str, config: EncoderConfig, folder: Path | None = None) -> None:
        check_pooling(stream, config, "none", "patches", "mean", "cls", "cls_mean", "pooler")
        super().__init__(stream, config if folder else pretrained.pin(config))
        if folder:
            self.framing = Framing(**json.loads((folder / f"{stream}.framing.json").read_bytes()))
        else:
            self.framing = Framing.of(self.config)

    def identify(self, sample: Sample) -> str | None:
        return None if sample.image is None else content_hash(sample.image)

    def prepare(self, sample: Sample) -> Arrays:
        from deadpan.media.image import load_image

        assert sample.image is not None
        return {"pixels": self.framing.pixels(load_image(sample.image, self.framing.short_side))}

    def build_encoder(self) -> Encoder:
        from deadpan.encoders.transformer import ImageEncoder

        return ImageEncoder(self.config, self.framing)

    def export_files(self, folder: Path) -> None:
        (folder / f"{self.stream}.framing.json").write_text(json.dumps(asdict(self.framing)))
