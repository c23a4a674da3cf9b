"""TextCNN, after Kim (2014): filters over windows of words, and their maximum over time."""

from collections.abc import Mapping

import torch
from pydantic import Field, PositiveInt
from torch import nn

from deadpan.config import Settings
from deadpan.encoders.network import Features
from deadpan.models.base import Model, Output
from deadpan.models.baselines.parts import WORD_MODEL, only_width


class TextCNN(Model):
    class Options(Settings):
        windows: tuple[PositiveInt, ...] = Field((3, 4, 5), min_length=1)
        filters: int = Field(100, ge=1)
        dropout: float = Field(0.5, ge=0, lt=1)

    defaults = WORD_MODEL

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.filters = nn.ModuleList(
            nn.Sequential(
                nn.ZeroPad1d(((window - 1) // 2, window // 2)),  # one window for each word
                nn.Conv1d(only_width(widths), options.filters, window),
            )
            for window in options.windows
        )
        joined = len(options.windows) * options.filters
        self.head = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(joined, 2))

    def forward(self, features: Features) -> Output:
        words = features[self.streams[0]]
        real = words.mask[:, None, :]
        channels = words.vectors.transpose(1, 2) * real
        peaks = [(layer(channels).relu() * real).amax(dim=-1) for layer in self.filters]
        return Output(self.head(torch.cat(peaks, dim=-1)))
