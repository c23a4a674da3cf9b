"""Att-BERT (Pan et al. 2020): incongruity between text and picture, and text and hashtags."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from deadpan.config import Settings
from deadpan.config.presets import BERT
from deadpan.encoders.network import Features, Stream
from deadpan.errors import InputError
from deadpan.models.base import Model, Output
from deadpan.models.baselines.parts import RESNET, pool_by_best_pair, text_width
from deadpan.models.layers import CrossAttention


class AttBERT(Model):
    class Options(Settings):
        layers: int = Field(3, ge=1)
        dropout: float = Field(0.1, ge=0, lt=1)

    defaults: ClassVar[dict[str, Any]] = {
        "modalities": ["text", "image", "hashtags"],
        "encoders": {
            "text": {"name": BERT, "pooling": "none"},
            "hashtags": {"name": BERT, "pooling": "none"},
            "image": {"name": RESNET, "tune": "none"},
        },
    }

    def __init__(self, widths: Mapping[str, int], options: Options) -> None:
        super().__init__(widths, options)
        width, tag_width = text_width(widths), widths.get("hashtags", 0)
        others = [name for name in widths if name not in ("text", "hashtags")]
        if len(others) != 1:
            raise InputError(
                "att-bert attends from text to one other modality; "
                "use `modalities` text,image,hashtags, or tags in place of image"
            )
        self.picture = others[0]
        self.project = nn.Linear(widths[self.picture], width)
        heads = math.gcd(width, 12)  # BERT's twelve, where the width allows
        self.layers = nn.ModuleList(
            CrossAttention(width, heads, options.dropout) for _ in range(options.layers)
        )
        if tag_width:
            self.affinity = nn.Linear(tag_width, width, bias=False)
        self.head = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(width + tag_width, 2))

    def forward(self, features: Features) -> Output:
        found = [self._against_picture(features["text"], features[self.picture])]
        if "hashtags" in self.streams:
            found.append(self._against_hashtags(features["text"], features["hashtags"]))
        return Output(self.head(torch.cat(found, dim=-1)))

    def _against_picture(self, text: Stream, picture: Stream) -> Tensor:
        regions = Stream(self.project(picture.vectors), picture.mask)
        # Only the class token is read afterwards, and tokens do not attend to each other here.
        query = Stream.single(text.vectors[:, 0] * text.mask[:, :1])
        for layer in self.layers:
            query = layer(query, regions)
        return query.vectors[:, 0]

    def _against_hashtags(self, text: Stream, hashtags: Stream) -> Tensor:
        scores = (self.affinity(hashtags.vectors) @ text.vectors.transpose(1, 2)).tanh()
        return pool_by_best_pair(hashtags, scores, text.mask[:, None, :])
