"""After InCrossMGs (Liang et al. 2021): convolutions within the modalities, then across them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from deadpan.config import Settings
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Model, Output
from deadpan.models.graphs import layers
from deadpan.models.graphs.streams import BY_WORD, PATCHES, picture_of
from deadpan.models.layers import projection


def graphs(text: Tensor, heads: Tensor, picture: Tensor, on_grid: bool) -> tuple[Tensor, Tensor]:
    """From the masks of a text and a picture: the graph within each, and that across them."""
    across = layers.pairs(text, picture).float()
    within = layers.blocks(
        layers.dependency_graph(heads, text),
        torch.zeros_like(across),
        layers.picture_graph(picture, on_grid),
    )
    return within, layers.blocks(layers.loops(text), across, layers.loops(picture))


class InCrossMGs(Model):
    class Options(Settings):
        width: int = Field(128, ge=2)
        repeats: int = Field(2, ge=1)
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {"text": BY_WORD, "image": {"pooling": "patches"}}
    }

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        return ["text", "parse", picture_of(modalities, PATCHES)]

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.picture = picture_of(widths, PATCHES)
        self.read_text = projection(widths["text"], options.width, options.dropout)
        self.read_picture = projection(widths[self.picture], options.width, options.dropout)
        self.convolve = layers.Convolutions(options.width, 2, options.repeats)
        self.head = nn.Linear(options.width, 2)

    def forward(self, features: Features) -> Output:
        text, picture = features["text"], features[self.picture]
        heads = layers.fitted(features["parse"], text).vectors[..., 0]
        inputs = layers.joined(
            Stream(self.read_text(text.vectors), text.mask),
            Stream(self.read_picture(picture.vectors), picture.mask),
        )
        both = graphs(text.mask, heads, picture.mask, self.picture == "image")
        return Output(self.head(layers.read_out(inputs, self.convolve(inputs.vectors, *both))))
