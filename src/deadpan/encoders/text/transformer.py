"""Pretrained text models as Encoders."""

import torch
from torch import Tensor

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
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
