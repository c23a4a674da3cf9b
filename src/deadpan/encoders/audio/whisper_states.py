"""Whisper's encoder on a clip's own length. Its own forward pass insists on 30 s."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained


class WhisperStates(nn.Module):
    def __init__(self, config: EncoderConfig, taps: Sequence[int], depth: int) -> None:
        super().__init__()
        self.encoder, self.taps, self.depth = pretrained.load_model(config).encoder, taps, depth

    def forward(self, mel: Tensor) -> Tensor:
        """From [batch, frames, bands] to [batch, steps, width of all the taps]."""
        encoder = self.encoder
        stem = gelu(encoder.conv2(gelu(encoder.conv1(mel.mT)))).transpose(1, 2)
        states = [stem + encoder.embed_positions.weight[: stem.shape[1]]]
        for layer in encoder.layers[: max(self.taps)]:
            states.append(layer(states[-1], None))
        if max(self.taps) == self.depth:
            states[-1] = encoder.layer_norm(states[-1])
        return torch.cat([states[layer] for layer in self.taps], dim=-1)
