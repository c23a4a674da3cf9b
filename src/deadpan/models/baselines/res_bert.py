"""Res-BERT (Pan et al. 2020): a picture's regions are appended to BERT's tokens, and averaged."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import nn

from deadpan.config import Settings
from deadpan.config.presets import BERT
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.baselines.parts import RESNET, text_width


class ResBERT(Model):
    class Options(Settings):
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["text", "image"],
        "encoders": {
            "text": {"name": BERT, "pooling": "none"},
            "image": {"name": RESNET, "tune": "none"},
        },
    }

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        width = text_width(widths)
        self.project = nn.ModuleDict(
            {name: nn.Linear(source, width) for name, source in widths.items() if name != "text"}
        )
        self.head = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(width, 2))

    def forward(self, features: Features) -> Output:
        streams = [features["text"]] + [
            Stream(project(features[name].vectors), features[name].mask)
            for name, project in self.project.items()
        ]
        joined = Stream(*(torch.cat(parts, dim=1) for parts in zip(*streams, strict=True)))
        return Output(self.head(joined.mean()))
