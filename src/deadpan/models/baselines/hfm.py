"""HFM (Cai et al. 2019): hierarchical fusion of text, a picture's regions and its tags."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from deadpan.config import Settings
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.baselines import parts
from deadpan.models.layers import masked_softmax


class GuidedScores(nn.Module):
    """A two-layer score of each vector joined with each guide: [batch, guides, positions]."""

    def __init__(self, width: int, guides: Mapping[str, int], hidden: int) -> None:
        super().__init__()
        self.own = nn.ModuleDict({name: nn.Linear(width, hidden) for name in guides})
        self.guide = nn.ModuleDict({name: nn.Linear(size, hidden) for name, size in guides.items()})
        self.score = nn.ModuleDict({name: nn.Linear(hidden, 1, bias=False) for name in guides})

    def forward(self, vectors: Tensor, guides: Mapping[str, Tensor]) -> Tensor:
        scores = [
            self.score[name]((self.own[name](vectors) + self.guide[name](guide)[:, None]).tanh())
            for name, guide in guides.items()
        ]
        return torch.stack(scores, dim=1).squeeze(-1)


class HFM(Model):
    """Takes the modalities that the data has, so it also trains where there are no tags."""

    class Options(Settings):
        hidden: int = Field(256, ge=1)  # of the LSTM, each way
        attention: int = Field(64, ge=1)
        width: int = Field(512, ge=2)
        dropout: float = Field(0.2, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {
            "text": parts.WORD_TABLE,
            "tags": parts.WORD_TABLE,
            "image": {"name": parts.RESNET, "tune": "none"},
        },
        "train": parts.FROM_SCRATCH,
    }

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.lstm = parts.BothWays(parts.text_width(widths), options.hidden)
        if "tags" in widths:
            self.first_states = nn.Linear(widths["tags"], 4 * options.hidden)
        sizes = {**widths, "text": 2 * options.hidden}
        self.repool, self.weigh = (
            nn.ModuleDict(
                {name: GuidedScores(sizes[name], sizes, options.attention) for name in sizes}
            )
            for _ in range(2)
        )
        self.project = nn.ModuleDict(
            {name: nn.Linear(sizes[name], options.width) for name in sizes}
        )
        self.head = nn.Sequential(
            nn.Dropout(options.dropout),
            nn.Linear(options.width, options.width // 2),
            nn.ReLU(),
            nn.Linear(options.width // 2, 2),
        )

    def forward(self, features: Features) -> Output:
        streams = {name: features[name] for name in self.streams} | {"text": self._read(features)}
        guides = {name: stream.mean() for name, stream in streams.items()}
        present = torch.stack([stream.present for stream in streams.values()], dim=1)

        def pool(stream: Stream, scores: Tensor) -> Tensor:
            """Under the mean attention of the guides that are present."""
            attention = Stream(masked_softmax(scores, stream.mask[:, None]), present).mean()
            return parts.weighted_sum(stream, attention)

        pooled = {
            name: pool(stream, self.repool[name](stream.vectors, guides))[:, None]
            for name, stream in streams.items()
        }
        scores = torch.cat([self.weigh[name](pooled[name], guides) for name in pooled], dim=-1)
        projected = torch.cat([self.project[name](pooled[name]).tanh() for name in pooled], dim=1)
        return Output(self.head(pool(Stream(projected, present), scores)))

    def _read(self, features: Features) -> Stream:
        """Early fusion: the tags set the LSTM's first state."""
        if "tags" not in self.streams:
            return self.lstm(features["text"])
        states = self.first_states(features["tags"].mean()).relu()
        return self.lstm(features["text"], states.unflatten(-1, (4, -1)).transpose(0, 1))
