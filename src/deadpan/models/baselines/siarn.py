"""SIARN, after Tay et al. (2018): attention from pairs of words, beside an LSTM."""

from collections.abc import Mapping

import torch
from pydantic import Field
from torch import nn

from deadpan.config import Settings
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.baselines import parts


class SIARN(Model):
    class Options(Settings):
        hidden: int = Field(100, ge=1)
        dropout: float = Field(0.3, ge=0, lt=1)

    defaults = parts.WORD_MODEL

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        width = parts.only_width(widths)
        # A linear score of a joined pair is the sum of a score for each of its two words.
        self.halves = nn.Linear(width, 2)
        self.lstm = nn.LSTM(width, options.hidden, batch_first=True)
        self.head = nn.Sequential(
            nn.Dropout(options.dropout),
            nn.Linear(width + options.hidden, options.hidden),
            nn.ReLU(),
            nn.Linear(options.hidden, 2),
        )

    def forward(self, features: Features) -> Output:
        words = features[self.streams[0]]
        first, second = self.halves(words.vectors).unbind(dim=-1)
        scores = first[:, :, None] + second[:, None, :]
        attended = parts.pool_by_best_pair(words, scores, parts.other_words(words.mask))
        composed = parts.last_position(Stream(self.lstm(words.vectors)[0], words.mask))
        return Output(self.head(torch.cat([attended, composed], dim=-1)))
