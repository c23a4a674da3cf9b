"""ViT, after Dosovitskiy et al. (2021): the class token of ViT-B/32 under a linear head."""

from typing import Any, ClassVar

from deadpan.config.presets import VIT
from deadpan.models.baselines.parts import LinearHead


class ViT(LinearHead):
    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["image"],
        "encoders": {"image": {"name": VIT, "pooling": "cls"}},
    }
