"""A bidirectional LSTM over the words, with the mean of its states under a linear head."""

from collections.abc import Mapping

from pydantic import Field
from torch import nn

from deadpan.config import Settings
from deadpan.encoders.network import Features
from deadpan.models.base import Model, Output
from deadpan.models.baselines.parts import WORD_MODEL, BothWays, only_width


class BiLSTM(Model):
    class Options(Settings):
        hidden: int = Field(256, ge=1)  # each way
        dropout: float = Field(0.5, ge=0, lt=1)

    defaults = WORD_MODEL

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.lstm = BothWays(only_width(widths), options.hidden)
        self.head = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(2 * options.hidden, 2))

    def forward(self, features: Features) -> Output:
        return Output(self.head(self.lstm(features[self.streams[0]]).mean()))
