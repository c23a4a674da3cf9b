"""Layers that several architectures share."""

from typing import Self

import torch
from pydantic import model_validator
from torch import Tensor, nn

from deadpan.config import Settings
from deadpan.encoders.network import Stream

# Finite, so that a row with nothing to attend to gives numbers, which are then discarded.
MASKED = -1e4


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis where `mask` holds; all zero where it holds nowhere."""
    return scores.masked_fill(~mask, MASKED).softmax(dim=-1) * mask


def projection(source: int, width: int, dropout: float) -> nn.Sequential:
    """Brings an encoder's vectors to a model's width, position by position."""
    return nn.Sequential(nn.Dropout(dropout), nn.Linear(source, width), nn.LayerNorm(width))


class AttentionOptions(Settings):
    """For a model whose options have a `width` and `heads`."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if vars(self)["width"] % vars(self)["heads"]:
            raise ValueError("width must be a multiple of heads")
        return self


class CrossAttention(nn.Module):
    """A transformer layer whose queries come from the target, keys and values from the source."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.target_norm = nn.LayerNorm(width)
        self.source_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.mix = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, target: Stream, source: Stream) -> Stream:
        """Equation 11 of DMMD. Padding is masked; there is no causal mask."""
        queries = self._by_head(self.query(self.target_norm(target.vectors)))
        keys, values = self.key_value(self.source_norm(source.vectors)).chunk(2, dim=-1)
        scores = queries @ self._by_head(keys).transpose(-1, -2) * self.head_width**-0.5
        weights = masked_softmax(scores, source.mask[:, None, None, :])
        attended = (weights @ self._by_head(values)).transpose(1, 2).flatten(2)
        vectors = target.vectors + self.dropout(self.mix(attended))
        return Stream(vectors + self.dropout(self.feed_forward(vectors)), target.mask)

    def _by_head(self, vectors: Tensor) -> Tensor:
        return vectors.unflatten(-1, (self.heads, self.head_width)).transpose(1, 2)


class CrossModalAttention(nn.Module):
    """A transformer for each ordered pair of streams."""

    def __init__(
        self, streams: list[str], width: int, heads: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.stacks = nn.ModuleDict(
            {
                f"{source}_to_{target}": nn.Sequential(
                    *(CrossAttention(width, heads, dropout) for _ in range(layers))
                )
                for target in streams
                for source in streams
                if source != target
            }
        )

    def forward(self, streams: dict[str, Stream]) -> dict[str, Stream]:
        return {target: self._attend(target, streams) for target in streams}

    def _attend(self, name: str, streams: dict[str, Stream]) -> Stream:
        """The mean over the sources that are present, or the target itself if none is."""
        target = streams[name]
        total = torch.zeros_like(target.vectors)
        count = torch.zeros_like(target.vectors[:, :1, :1])
        for source_name, source in streams.items():
            if source_name == name:
                continue
            attended = target
            for layer in self.stacks[f"{source_name}_to_{name}"].children():
                attended = layer(attended, source)
            present = source.present[:, None, None].to(total.dtype)
            total, count = total + attended.vectors * present, count + present
        vectors = torch.where(count > 0, total / count.clamp(min=1), target.vectors)
        return Stream(vectors, target.mask)
