"""ViT, after Dosovitskiy et al. (2021): the class token of ViT-B/32 under a linear head."""

from typing import Any, ClassVar

from deadpan.config import VIT
from deadpan.models.baselines.parts import LinearProbe


class ViT(LinearProbe):
    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["image"],
        "encoders": {"image": {"name": VIT, "pooling": "cls"}},
    }
