"""Pretrained vision models as Encoders, and the networks built on them."""

import inspect
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.network import Encoder, Stream, pool, set_tuning
from deadpan.encoders.vision.framing import Framing


class ImageEncoder(Encoder):
    def __init__(self, config: EncoderConfig, framing: Framing) -> None:
        super().__init__()
        self.model = pretrained.load_tower(config, "vision_model", "pixel_values")
        self.pooling, self.framing = config.pooling, framing
        accepted = inspect.signature(self.model.forward).parameters
        resized = config.image_size is not None and "interpolate_pos_encoding" in accepted
        self.options = {"interpolate_pos_encoding": True} if resized else {}
        settings = self.model.config
        width = getattr(settings, "hidden_size", None) or settings.hidden_sizes[-1]
        self.width = width * (2 if config.pooling == "cls_mean" else 1)
        set_tuning(self.model, config)

    def forward(self, pixels: Tensor) -> Stream:
        output = self.model(pixel_values=self.framing.scaled(pixels), **self.options)
        pooled, regions = getattr(output, "pooler_output", None), output.last_hidden_state
        if self.pooling == "pooler":
            return Stream.single(regions[:, 0] if pooled is None else pooled.flatten(1))
        if regions.dim() == 4:  # a convolutional feature map
            regions = regions.flatten(2).transpose(1, 2)
        elif self.pooling == "patches":
            regions = regions[:, 1:]
        mask = torch.ones_like(regions[..., 0], dtype=torch.bool)
        return pool(Stream(regions, mask), self.pooling)


class Tagger(nn.Module):
    """A linear layer from a frozen picture encoder to scores for the tag words."""

    def __init__(self, encoder: Encoder, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.width, len(weights["bias"]))
        self.head.load_state_dict(weights)

    def forward(self, pixels: Tensor) -> Tensor:
        scores: Tensor = self.head(self.encoder(pixels).mean())
        return scores


class FrameFeatures(nn.Module):
    """The last layer's mean over a feature map's places, or over a transformer's tokens."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.model = pretrained.load_tower(config, "vision_model", "pixel_values")

    def forward(self, pixels: Tensor) -> Tensor:
        states: Tensor = self.model(pixel_values=pixels).last_hidden_state
        return states.mean(dim=(2, 3) if states.ndim == 4 else 1)
