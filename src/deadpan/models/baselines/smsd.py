"""SMSD, after Xiong et al. (2019): self-matching attention, fused with a BiLSTM."""

from collections.abc import Mapping

from pydantic import Field
from torch import nn

from deadpan.config import Settings
from deadpan.encoders.network import Features
from deadpan.models.base import Model, Output
from deadpan.models.baselines import parts


class SMSD(Model):
    class Options(Settings):
        hidden: int = Field(100, ge=1)  # each way
        rank: int = Field(100, ge=1)  # of the bilinear pooling
        dropout: float = Field(0.3, ge=0, lt=1)

    defaults = parts.WORD_MODEL

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        width = parts.only_width(widths)
        self.match = nn.Linear(width, width, bias=False)  # M
        self.lstm = parts.BothWays(width, options.hidden)
        self.from_attention = nn.Linear(width, options.rank)
        self.from_lstm = nn.Linear(2 * options.hidden, options.rank)
        self.head = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(options.rank, 2))

    def forward(self, features: Features) -> Output:
        words = features[self.streams[0]]
        scores = (self.match(words.vectors) @ words.vectors.transpose(1, 2)).tanh()
        attended = parts.pool_by_best_pair(words, scores, parts.other_words(words.mask))
        composed = self.lstm(words).mean()
        return Output(self.head(self.from_attention(attended) * self.from_lstm(composed)))
