"""Pictures as pixels for any Hugging Face vision encoder."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.base import Arrays, Preparer, check_pooling
from deadpan.encoders.vision.framing import Framing
from deadpan.io.media.source import content_hash
from deadpan.sample import Sample

if TYPE_CHECKING:
    from deadpan.encoders.network import Encoder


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
        from deadpan.io.media.image import load_image

        assert sample.image is not None
        return {"pixels": self.framing.pixels(load_image(sample.image, self.framing.short_side))}

    def build_encoder(self) -> Encoder:
        from deadpan.encoders.vision.transformer import ImageEncoder

        return ImageEncoder(self.config, self.framing)

    def export_files(self, folder: Path) -> None:
        (folder / f"{self.stream}.framing.json").write_text(json.dumps(asdict(self.framing)))
