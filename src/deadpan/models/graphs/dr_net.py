"""After D&R Net (Xu et al. 2020): what a text and its picture share and do not, and how the words
relate to the picture's adjective-noun pairs."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from deadpan.config import Settings
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Loss, Model, Output, Targets
from deadpan.models.baselines import parts
from deadpan.models.graphs.streams import PATCHES, picture_of


class DRNet(Model):
    class Options(Settings):
        hidden: int = Field(128, ge=1)  # of the LSTM, each way
        subspace: int = Field(64, ge=1)
        strength: float = Field(0.5, ge=0)
        dropout: float = Field(0.3, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {
            "text": parts.WORD_TABLE,
            "tags": parts.WORD_TABLE,
            "image": {"name": parts.RESNET, "tune": "none", "pooling": "mean"},
        },
        "train": parts.FROM_SCRATCH,
    }

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        on_pixels = picture_of(modalities, PATCHES) == "image"
        return ["text", "image", "pairs"] if on_pixels else ["text", "tags"]

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.picture, self.pairs = picture_of(widths, PATCHES), self.streams[-1]
        width = 2 * options.hidden
        self.dropout = nn.Dropout(options.dropout)
        self.lstm = parts.BothWays(widths["text"], options.hidden)
        self.read_picture = nn.Linear(widths[self.picture], width)
        self.shared, self.only_text, self.only_picture = (
            nn.Linear(width, options.subspace, bias=False) for _ in range(3)
        )
        self.affinity = nn.Linear(widths[self.pairs], width, bias=False)
        self.head = nn.Sequential(
            nn.Linear(3 * options.subspace + width, options.hidden),
            nn.ReLU(),
            self.dropout,
            nn.Linear(options.hidden, 2),
        )

    def forward(self, features: Features) -> Output:
        text = self.lstm(Stream(self.dropout(features["text"].vectors), features["text"].mask))
        picture = self.read_picture(self.dropout(features[self.picture].mean()))
        found = [self.decompose(text.mean(), picture), self.relate(text, features[self.pairs])]
        return Output(self.head(torch.cat(found, dim=-1)))

    def decompose(self, text: Tensor, picture: Tensor) -> Tensor:
        contrast = self.shared(picture) - self.shared(text)
        return torch.cat([self.only_picture(picture), contrast, self.only_text(text)], dim=-1)

    def relate(self, text: Stream, pairs: Stream) -> Tensor:
        scores = text.vectors @ self.affinity(pairs.vectors).mT
        return parts.pool_by_best_pair(text, scores, pairs.mask[:, None])

    def loss(self, output: Output, targets: Targets) -> Loss:
        entropy = functional.cross_entropy(output.logits, targets.labels)
        own = torch.cat([self.only_text.weight, self.only_picture.weight])
        overlap = (self.shared.weight @ own.T).square().sum()
        return Loss(entropy + self.options.strength * overlap, {"ce": entropy, "overlap": overlap})
