"""Pretrained text and vision models as Encoders."""

import inspect

import torch
from torch import Tensor

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.image import Framing
from deadpan.encoders.network import Encoder, Stream, pool, set_tuning


class TextEncoder(Encoder):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        model = pretrained.load_model(config)
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        self.model = getattr(model, "text_model", model)
        self.pooling = config.pooling
        self.width = self.model.config.hidden_size * (2 if config.pooling == "cls_mean" else 1)
        set_tuning(self.model, config)

    def forward(
        self,
        ids: Tensor,
        attended: Tensor,
        word_starts: Tensor | None = None,
        own: Tensor | None = None,
    ) -> Stream:
        """`own` marks the text's tokens. Those of the context are attended to, and then dropped."""
        every_layer = self.pooling == "cls_last4"
        output = self.model(
            input_ids=ids, attention_mask=attended, output_hidden_states=every_layer
        )
        if every_layer:
            return Stream.single(torch.stack(output.hidden_states[-4:])[:, :, 0].mean(dim=0))
        if self.pooling == "pooler":
            return Stream.single(output.pooler_output)
        tokens = output.last_hidden_state
        if word_starts is not None:
            positions = (word_starts - 1).clamp(min=0).unsqueeze(-1).expand(-1, -1, self.width)
            return Stream(tokens.gather(1, positions), word_starts > 0)
        return pool(Stream(tokens, (attended if own is None else own) > 0), self.pooling)


class ImageEncoder(Encoder):
    mean: Tensor
    deviation: Tensor

    def __init__(self, config: EncoderConfig, framing: Framing) -> None:
        super().__init__()
        model = pretrained.load_model(config)
        self.model = getattr(model, "vision_model", model)
        self.pooling = config.pooling
        accepted = inspect.signature(self.model.forward).parameters
        resized = config.image_size is not None and "interpolate_pos_encoding" in accepted
        self.options = {"interpolate_pos_encoding": True} if resized else {}
        for name in ("mean", "deviation"):
            values = 255 * torch.tensor(getattr(framing, name), dtype=torch.float32)
            self.register_buffer(name, values, persistent=False)
        settings = self.model.config
        width = getattr(settings, "hidden_size", None) or settings.hidden_sizes[-1]
        self.width = width * (2 if config.pooling == "cls_mean" else 1)
        set_tuning(self.model, config)

    def forward(self, pixels: Tensor) -> Stream:
        scaled = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        output = self.model(pixel_values=scaled, **self.options)
        if self.pooling == "pooler":
            return Stream.single(output.pooler_output.flatten(1))
        regions = output.last_hidden_state
        if regions.dim() == 4:  # a convolutional feature map
            regions = regions.flatten(2).transpose(1, 2)
        elif self.pooling == "patches":
            regions = regions[:, 1:]
        mask = torch.ones_like(regions[..., 0], dtype=torch.bool)
        return pool(Stream(regions, mask), self.pooling)
