"""Multi-view CLIP (Qin et al. 2023): a head on the text, one on the picture, and one on both."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from deadpan.config.presets import SIGLIP
from deadpan.encoders.network import Features, Stream
from deadpan.models.base import Loss, Model, Output, Targets, mean_of_heads
from deadpan.models.baselines.parts import last_position, pooled_grid
from deadpan.models.graphs.layers import joined
from deadpan.models.graphs.streams import PATCHES, picture_of
from deadpan.models.layers import AttentionOptions


def _view(width: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(width, width), nn.Dropout(dropout), nn.GELU(), nn.Linear(width, 2)
    )


def keyless_attention(text: Tensor, picture: Tensor, score: nn.Module) -> Tensor:
    """α·t + β·v, where (α, β) = softmax(w·t, w·v)."""
    both = torch.stack([text, picture], dim=1)
    return (score(both).softmax(dim=1) * both).sum(dim=1)


class MultiView(Model):
    class Options(AttentionOptions):
        width: int = Field(512, ge=2)
        heads: int = Field(8, ge=1)
        layers: int = Field(3, ge=1)
        class_token: bool = False  # CLIP's pictures have one; else their mean stands in
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "encoders": {
            "text": {"name": SIGLIP, "pooling": "none", "max_tokens": 77},
            "image": {"name": SIGLIP, "pooling": "none"},
        },
        "train": {"learning_rate": 5e-4, "warmup": 0.2, "weight_decay": 0.05},
    }

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        return ["text", picture_of(modalities, PATCHES)]

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        self.picture, width = picture_of(widths, PATCHES), options.width
        self.views = nn.ModuleDict({name: _view(widths[name], options.dropout) for name in widths})
        self.project = nn.ModuleDict({name: nn.Linear(widths[name], width) for name in widths})
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, options.heads, 6 * width, options.dropout, "gelu", batch_first=True
            )
            for _ in range(options.layers)
        )
        self.score, self.head = nn.Linear(width, 1, bias=False), nn.Linear(width, 2)

    def forward(self, features: Features) -> Output:
        text, picture = features["text"], self._summary_first(features[self.picture])
        both = joined(
            Stream(self.project[self.picture](picture.vectors), picture.mask),
            Stream(self.project["text"](text.vectors), text.mask),
        )
        states = both.vectors
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~both.mask)
        end_of_text = last_position(Stream(states[:, picture.mask.shape[1] :], text.mask))
        heads = {
            "logits_text": self.views["text"](last_position(text)),
            "logits_picture": self.views[self.picture](picture.vectors[:, 0]),
            "logits_joint": self.head(keyless_attention(end_of_text, states[:, 0], self.score)),
        }
        return Output(mean_of_heads(list(heads.values())), heads)

    def _summary_first(self, picture: Stream) -> Stream:
        """An absent picture keeps that first place, as zeros."""
        summary = picture.mean()
        if self.options.class_token:
            summary = picture.vectors[:, 0] * picture.mask[:, :1]
            picture = Stream(picture.vectors[:, 1:], picture.mask[:, 1:])
        patches = pooled_grid(picture) if self.picture == "image" else picture
        return joined(Stream.single(summary), patches)

    def loss(self, output: Output, targets: Targets) -> Loss:
        terms = {
            f"ce_{view}": functional.cross_entropy(output.parts[f"logits_{view}"], targets.labels)
            for view in ("text", "picture", "joint")
        }
        return Loss(torch.stack(list(terms.values())).sum(), terms)
