"""BERT (Devlin et al. 2019): its pooled output under a linear head."""

from typing import Any, ClassVar

from deadpan import config
from deadpan.models.baselines.parts import LinearProbe


class BERT(LinearProbe):
    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["text"],
        "encoders": {"text": {"name": config.BERT, "pooling": "pooler"}},
    }
