"""The architecture of the bundled text detectors."""

from collections.abc import Mapping

import torch
from pydantic import Field
from torch import nn

from deadpan.config import Settings
from deadpan.encoders.network import Features
from deadpan.models.base import Model, Output


class Anchored(Model):
    """A linear head on the first stream's mean, which the other streams correct where present.

    What is learned from posts with pictures therefore has a place apart from the verdict on words.
    """

    class Options(Settings):
        width: int = Field(128, ge=1)
        dropout: float = Field(0.1, ge=0, lt=1)

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.dropout = nn.Dropout(options.dropout)
        self.head = nn.Linear(widths[self.streams[0]], 2)
        if len(widths) > 1:
            hidden = nn.Linear(sum(widths.values()), options.width)
            self.correction = nn.Sequential(hidden, nn.GELU(), nn.Linear(options.width, 2))

    def forward(self, features: Features) -> Output:
        means = [self.dropout(features[name].mean()) for name in self.streams]
        logits = self.head(means[0])
        if others := [features[name].present for name in self.streams[1:]]:
            accompanied = torch.stack(others, dim=1).any(dim=1, keepdim=True)
            logits = logits + accompanied * self.correction(torch.cat(means, dim=-1))
        return Output(logits)
