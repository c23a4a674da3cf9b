"""MulT (Tsai et al. 2019): a cross-modal transformer for each ordered pair, then self-attention."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.layers import AttentionOptions, CrossAttention, CrossModalAttention, projection


class MulT(Model):
    """`Output.parts` holds `branches` ([batch, modalities, width]) and `present`."""

    class Options(AttentionOptions):
        width: int = Field(64, ge=2)
        heads: int = Field(4, ge=1)
        layers: int = Field(1, ge=1)
        dropout: float = Field(0.1, ge=0, lt=1)
        positions: bool = False  # as a detector of format 1 has it; `defaults` turns them on

    defaults: ClassVar[dict[str, Any]] = {"model": {"positions": True}}

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        width, heads, dropout = options.width, options.heads, options.dropout
        self.project = nn.ModuleDict(
            {name: projection(source, width, dropout) for name, source in widths.items()}
        )
        self.across = CrossModalAttention(self.streams, width, heads, options.layers, dropout)
        self.within = nn.ModuleDict(
            {name: CrossAttention(width, heads, dropout) for name in widths}
        )
        joined = len(widths) * width
        self.refine = nn.Sequential(
            nn.Linear(joined, joined), nn.ReLU(), nn.Dropout(dropout), nn.Linear(joined, joined)
        )
        self.head = nn.Linear(joined, 2)

    def forward(self, features: Features) -> Output:
        projected = {
            name: Stream(self._placed(project(features[name].vectors)), features[name].mask)
            for name, project in self.project.items()
        }
        attended = self.across(projected)
        branches = torch.stack(
            [self.within[name](stream, stream).mean() for name, stream in attended.items()], dim=1
        )
        present = torch.stack([stream.present for stream in attended.values()], dim=1)
        joined = branches.flatten(1)
        logits = self.head(joined + self.refine(joined))
        return Output(logits, {"branches": branches, "present": present})

    def _placed(self, vectors: Tensor) -> Tensor:
        return vectors + sinusoids(vectors) if self.options.positions else vectors


def sinusoids(vectors: Tensor) -> Tensor:
    """[length, width]: a sine at each even place and its cosine after it (Vaswani et al. 2017)."""
    length, width = vectors.shape[1:]
    positions, places = (torch.arange(size, device=vectors.device) for size in (length, width))
    angles = positions[:, None] / 10_000 ** ((places - places % 2) / width)
    return torch.where(places % 2 == 0, angles.sin(), angles.cos())
