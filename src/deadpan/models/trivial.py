"""MUStARD's two baselines that do not read their input."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor

from deadpan.config.streams import STREAMS
from deadpan.encoders.network import Features
from deadpan.models.base import FittedModel, Output, Targets, logits_from_margin

_UNREAD = {
    "encoders": {stream: {"kind": "digest"} for stream in STREAMS},
    "train": {"calibration": "none"},
}


class Majority(FittedModel):
    """Always "not sarcastic", as in the paper, even where most training lines are sarcastic."""

    defaults: ClassVar[dict[str, Any]] = _UNREAD
    margin: Tensor

    def __init__(self, widths: Mapping[str, int], options: Any) -> None:
        super().__init__(widths, options)
        self.register_buffer("margin", torch.zeros(()))

    def fit(self, features: Features, targets: Targets, seed: int) -> None:
        self.margin = targets.labels.float().mean().clamp(0.01, 0.49).logit()

    def forward(self, features: Features) -> Output:
        present = features[self.streams[0]].present
        return Output(logits_from_margin(torch.ones_like(present) * self.margin))


class Random(FittedModel):
    """A uniform draw, which is always the same for one input and one seed."""

    defaults: ClassVar[dict[str, Any]] = _UNREAD
    stride: Tensor

    def __init__(self, widths: Mapping[str, int], options: Any) -> None:
        super().__init__(widths, options)
        self.register_buffer("stride", torch.ones(()))

    def fit(self, features: Features, targets: Targets, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        self.stride = torch.randint(100, 1000, (), generator=generator).float()

    def forward(self, features: Features) -> Output:
        digests = torch.cat([features[stream].mean() for stream in self.streams], dim=1)
        draws = (digests.sum(dim=1) * self.stride) % 1
        return Output(logits_from_margin(draws.clamp(0.001, 0.999).logit()))
