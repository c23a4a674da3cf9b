"""RoBERTa (Liu et al. 2019): its first token under a dense layer and a linear head."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import nn

from deadpan.models.baselines.parts import LinearHead, only_width


class RoBERTa(LinearHead):
    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["text"],
        "encoders": {"text": {"name": "FacebookAI/roberta-base", "pooling": "cls"}},
    }

    def __init__(self, widths: Mapping[str, int], options: LinearHead.Options) -> None:
        super().__init__(widths, options)
        width = only_width(widths)
        dense = (nn.Dropout(options.dropout), nn.Linear(width, width), nn.Tanh())
        self.head = nn.Sequential(*dense, *self.head)
