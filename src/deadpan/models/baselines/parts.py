"""What several baselines share."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from deadpan.config import Settings
from deadpan.config.presets import SMALL_TEXT
from deadpan.encoders.network import Features, Stream
from deadpan.errors import InputError
from deadpan.models.base import Model, Output
from deadpan.models.layers import MASKED, masked_softmax

_GRID_SIDE = 7
RESNET = "microsoft/resnet-50"
WORD_TABLE = {"kind": "words", "name": SMALL_TEXT, "tune": "all"}
# These learn from nothing, so the rates that a preset gives to pretrained encoders are too low.
FROM_SCRATCH = {"optimiser": "adamw", "learning_rate": 1e-3, "encoder_learning_rate": 2e-3}
WORD_MODEL: dict[str, Any] = {
    "modalities": ["text"],
    "encoders": {"text": WORD_TABLE},
    "train": FROM_SCRATCH,
}


def only_width(widths: Mapping[str, int]) -> int:
    if len(widths) != 1:
        raise InputError(
            f"this architecture reads one modality, not {' and '.join(widths)}; "
            "name one in `modalities`, or use dmmd"
        )
    return next(iter(widths.values()))


def text_width(widths: Mapping[str, int]) -> int:
    if "text" not in widths:
        raise InputError("this architecture needs text; add it to `modalities`, or use dmmd")
    return widths["text"]


class LinearHead(Model):
    """A linear head on one pooled stream. Subclasses choose the encoder."""

    class Options(Settings):
        dropout: float = Field(0.1, ge=0, lt=1)

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.head = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(only_width(widths), 2))

    def forward(self, features: Features) -> Output:
        return Output(self.head(features[self.streams[0]].mean()))


class BothWays(nn.Module):
    """A bidirectional LSTM whose backward pass starts at each sample's own last position."""

    def __init__(self, source: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(source, hidden, batch_first=True)
        self.back = nn.LSTM(source, hidden, batch_first=True)

    def forward(self, stream: Stream, first_states: Tensor | None = None) -> Stream:
        """`first_states` is [4, batch, hidden]: the state and the cell of each direction."""
        starts = (None, None) if first_states is None else first_states[:, None].split(2)
        ahead, _ = self.ahead(stream.vectors, _pair(starts[0]))
        back, _ = self.back(_mirrored(stream.vectors, stream.mask), _pair(starts[1]))
        return Stream(torch.cat([ahead, _mirrored(back, stream.mask)], dim=-1), stream.mask)


def _pair(states: Tensor | None) -> tuple[Tensor, Tensor] | None:
    return None if states is None else (states[0].contiguous(), states[1].contiguous())


def _mirrored(vectors: Tensor, mask: Tensor) -> Tensor:
    positions = torch.arange(mask.shape[1], device=mask.device)
    mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - positions, positions)
    return vectors.gather(1, mirror[..., None].expand_as(vectors))


def weighted_sum(stream: Stream, weights: Tensor) -> Tensor:
    return (weights[:, None] @ stream.vectors)[:, 0]


def pooled_grid(patches: Stream) -> Stream:
    """A square of more than 7 by 7 patches, averaged down to that."""
    side = math.isqrt(patches.mask.shape[1])
    if side <= _GRID_SIDE:
        return patches
    square = patches.vectors[:, -(side**2) :].mT.unflatten(-1, (side, side))
    vectors = functional.adaptive_avg_pool2d(square, _GRID_SIDE).flatten(2).mT
    return Stream(vectors, patches.mask[:, : _GRID_SIDE**2])


def last_position(stream: Stream) -> Tensor:
    """Zero where the modality is absent."""
    is_last = stream.mask & (stream.mask.cumsum(dim=1) == stream.mask.sum(dim=1, keepdim=True))
    return weighted_sum(stream, is_last.to(stream.vectors.dtype))


def pool_by_best_pair(stream: Stream, scores: Tensor, partners: Tensor) -> Tensor:
    """Weights each position by its best score with any partner.

    `scores` is [batch, positions, partners], and the mask `partners` broadcasts to it.
    """
    best = scores.masked_fill(~partners, MASKED / 2).amax(dim=-1)
    return weighted_sum(stream, masked_softmax(best, stream.mask))


def other_words(mask: Tensor) -> Tensor:
    """[batch, word, partner]: the partner is real, and not the word itself."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    return mask[:, None, :] & (positions[:, None] != positions)
