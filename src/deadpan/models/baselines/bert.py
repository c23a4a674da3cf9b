"""BERT (Devlin et al. 2019): its pooled output under a linear head."""

from typing import Any, ClassVar

from deadpan.config import presets
from deadpan.models.baselines.parts import LinearHead


class BERT(LinearHead):
    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["text"],
        "encoders": {"text": {"name": presets.BERT, "pooling": "pooler"}},
    }
