"""HKE (Liu et al. 2022): how well words fit a picture, one by one and in their compositions."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.baselines.parts import pooled_grid, weighted_sum
from deadpan.models.graphs import layers
from deadpan.models.graphs.streams import BY_WORD, PATCHES, picture_of
from deadpan.models.layers import AttentionOptions, masked_softmax, projection

_KNOWLEDGE = ("caption", "pairs", "tags")
_PLACES = {"image": 49, "caption": 20, "pairs": 5, "tags": 5}
_FEWEST_EDGES = 4
_KNOWLEDGE_SHARPNESS = 5


def congruity(text: Stream, scores: Tensor, other: Tensor) -> Tensor:
    """For each place in `other`: the words' scaled products with it, weighted by `scores`."""
    pooled = weighted_sum(text, masked_softmax(scores, text.mask))
    return (other @ pooled[..., None])[..., 0] / math.sqrt(other.shape[-1])


def in_places(stream: Stream, places: int) -> Stream:
    """The head reads a number for each place, so their count is fixed."""
    beyond = places - stream.mask.shape[1]
    vectors = functional.pad(stream.vectors, (0, 0, 0, beyond))
    return Stream(vectors, functional.pad(stream.mask, (0, beyond)))


class Update(nn.Module):
    """A post-norm transformer layer with attention to a source, and none to itself."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, dropout, batch_first=True)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, target: Stream, source: Stream) -> Stream:
        ignored = ~source.mask & source.present[:, None]  # a row with nothing to see would be NaN
        seen, _ = self.attention(target.vectors, source.vectors, source.vectors, ignored, False)
        seen = self.first_norm(target.vectors + self.dropout(seen) * source.present[:, None, None])
        return Stream(self.second_norm(seen + self.dropout(self.feed_forward(seen))), target.mask)


class Branch(nn.Module):
    """The text against its picture or, with `knowledge`, against what is known of the picture."""

    def __init__(self, source: int, places: int, options: HKE.Options, knowledge: bool) -> None:
        super().__init__()
        width, dropout, self.places = options.width, options.dropout, places
        self.sharpness = _KNOWLEDGE_SHARPNESS if knowledge else 1
        self.read = projection(source, width, dropout)
        if not knowledge:
            mlp = (nn.Linear(source, 500), nn.ReLU(), nn.Linear(500, width), nn.ReLU())
            self.read = nn.Sequential(*mlp, nn.LayerNorm(width))
        depth = math.ceil(options.layers / 2) if knowledge else options.layers
        self.update_text, self.update_other = (
            nn.ModuleList(Update(width, options.heads, dropout) for _ in range(count))
            for count in (depth, depth if knowledge else 0)
        )
        self.compose_text, self.compose_other = (
            nn.ModuleList(layers.GraphAttention(width, 1 if knowledge else 2) for _ in range(2))
            for _ in range(2)
        )
        self.importance, self.atomic, self.composed, self.whole = (
            nn.Linear(width, 1) for _ in range(4)
        )

    def forward(
        self, text: Stream, parse: Tensor, other: Stream, graph: Tensor | None
    ) -> tuple[Stream, Tensor]:
        """The updated text, and the two weighted congruities of each place."""
        other = Stream(self.read(other.vectors), other.mask)
        weights = masked_softmax(self.importance(other.vectors)[..., 0], other.mask)
        for layer, back in zip_longest(self.update_text, self.update_other):
            text, other = layer(text, other), back(other, text) if back else other
        words, parts = text.vectors, other.vectors
        for for_text, for_other in zip(self.compose_text, self.compose_other, strict=True):
            words = for_text(words, parse)
            parts = parts if graph is None else for_other(parts, graph)
        # A text with hardly a parse counts as one whole.
        whole = weighted_sum(text, masked_softmax(self.whole(text.vectors)[..., 0], text.mask))
        edges = parse.sum(dim=(1, 2)) - text.mask.sum(dim=1)
        words = torch.where((edges < _FEWEST_EDGES)[:, None, None], whole[:, None], words)
        found = (
            congruity(text, self.sharpness * self.atomic(text.vectors)[..., 0], other.vectors),
            congruity(
                Stream(words, text.mask), self.sharpness * self.composed(words)[..., 0], parts
            ),
        )
        return text, torch.cat([weights * each for each in found], dim=-1)


class HKE(Model):
    """Beside `image`, the first of `caption`, `pairs` and `tags` that is named is the knowledge."""

    class Options(AttentionOptions):
        width: int = Field(150, ge=2)
        heads: int = Field(5, ge=1)
        layers: int = Field(6, ge=1)
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {"text": BY_WORD, "image": {"pooling": "patches", "tune": "none"}}
    }

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        picture = picture_of(modalities, PATCHES)
        knowledge = [name for name in _KNOWLEDGE if name in modalities and picture == "image"]
        return ["text", "parse", picture, *knowledge[:1]]

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.picture, *known = self.streams_for(list(widths))[2:]
        self.known = known[0] if known else None
        self.read_text = projection(widths["text"], options.width, options.dropout)
        places = _PLACES[self.picture]
        self.seeing = Branch(widths[self.picture], places, options, knowledge=False)
        self.head: nn.Module = nn.Linear(2 * places, 2)
        if self.known:
            self.head = nn.Sequential(nn.Linear(2 * places, 2 * places), nn.ReLU(), self.head)
            source = widths[self.known] - (self.known == "caption")
            self.knowing = Branch(source, _PLACES[self.known], options, knowledge=True)
            self.knowledge_head = nn.Linear(2 * _PLACES[self.known], 2)

    def forward(self, features: Features) -> Output:
        text = Stream(self.read_text(features["text"].vectors), features["text"].mask)
        heads = layers.fitted(features["parse"], text).vectors[..., 0]
        parse, on_grid = layers.dependency_graph(heads, text.mask), self.picture == "image"
        picture = features[self.picture]
        picture = in_places(pooled_grid(picture) if on_grid else picture, self.seeing.places)
        text, seen = self.seeing(text, parse, picture, layers.picture_graph(picture.mask, on_grid))
        if not self.known:
            return Output(self.head(seen))
        known, graph = in_places(features[self.known], self.knowing.places), None
        if self.known == "caption":  # its last column is its parse
            graph = layers.dependency_graph(known.vectors[..., -1], known.mask)
            known = Stream(known.vectors[..., :-1], known.mask)
        _, recalled = self.knowing(text, parse, known, graph)
        return Output(self.head(seen) + self.knowledge_head(recalled))
