"""Image, after Cai et al. (2019): a frozen ResNet, pooled, under a linear head."""

from typing import Any, ClassVar

from deadpan.models.baselines.parts import FROM_SCRATCH, RESNET, LinearHead


class Image(LinearHead):
    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["image"],
        "encoders": {"image": {"name": RESNET, "pooling": "mean", "tune": "none"}},
        "train": FROM_SCRATCH,
    }
