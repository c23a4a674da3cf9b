"""The contract of an architecture."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from deadpan.config import Settings
from deadpan.encoders.network import Features
from deadpan.outputs import SARCASM


@dataclass
class Output:
    logits: Tensor  # [batch, 2]: sincere, sarcastic
    parts: dict[str, Tensor] = field(default_factory=dict)  # for the loss and for plots

    def shifted(self, offsets: Tensor) -> Output:
        """With `offsets` added to the log-odds of every head: `logits` and the parts `logits_*`."""
        prior = logits_from_margin(offsets)
        heads = {name: part + prior for name, part in self.parts.items() if "logits_" in name}
        return Output(self.logits + prior, self.parts | heads | {"prior": prior})


@dataclass
class Loss:
    total: Tensor
    terms: dict[str, Tensor] = field(default_factory=dict)  # scalars for the training log


@dataclass
class Targets:
    labels: Tensor  # [batch], 0 or 1
    groups: Tensor  # [batch], a number for each `Sample.group` of the training data
    speakers: Tensor  # [batch], likewise for each speaker within a group
    # For each output, [batch, classes]: the probabilities to learn, or zeros where none are known.
    grades: dict[str, Tensor] = field(default_factory=dict)

    def __getitem__(self, rows: Tensor) -> Targets:
        return self._map(lambda part: part[rows])

    def to(self, device: torch.device) -> Targets:
        return self._map(lambda part: part.to(device))

    def _map(self, change: Callable[[Tensor], Tensor]) -> Targets:
        grades = {output: change(part) for output, part in self.grades.items()}
        return Targets(change(self.labels), change(self.groups), change(self.speakers), grades)


class Model(nn.Module):
    """Features in, logits out, whichever streams are absent. Trained by gradient descent."""

    class Options(Settings):
        """The architecture's own settings: the `model.*` keys."""

    # Settings that this architecture lays over the defaults, such as `modalities` or `encoders`.
    defaults: ClassVar[dict[str, Any]] = {}

    @classmethod
    def streams_for(cls, modalities: Sequence[str]) -> list[str]:
        """The streams that it reads, given these modalities or its own earlier answer."""
        return list(modalities)

    def __init__(self, widths: Mapping[str, int], options: Any) -> None:
        """`widths` gives the streams in order, each with the width of its vectors."""
        super().__init__()
        self.streams = list(widths)
        self.options = options

    def forward(self, features: Features) -> Output:
        raise NotImplementedError

    def loss(self, output: Output, targets: Targets) -> Loss:
        entropy = functional.cross_entropy(
            output.logits, targets.grades.get(SARCASM, targets.labels)
        )
        return Loss(entropy, {"ce": entropy})


class FittedModel(Model):
    """A model solved in one go, on the mean vector of each frozen stream.

    What it learns goes into buffers, whose shapes may depend on the data.
    """

    def fit(self, features: Features, targets: Targets, seed: int) -> Tensor | None:
        """Learn from all training samples at once.

        May return each sample's log-odds from a fit that did not see it. Calibration then uses
        those where there is no validation data.
        """
        raise NotImplementedError

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **options: Any) -> Any:
        for name, buffer in list(self.named_buffers()):
            if name in state_dict:
                owner, _, leaf = name.rpartition(".")
                resized = buffer.new_empty(state_dict[name].shape)
                self.get_submodule(owner).register_buffer(leaf, resized)
        return super().load_state_dict(state_dict, *args, **options)


def logits_from_margin(margin: Tensor) -> Tensor:
    """Two-class logits from the log-odds of sarcasm."""
    return torch.stack([torch.zeros_like(margin), margin], dim=-1)


def mean_of_heads(heads: Sequence[Tensor]) -> Tensor:
    """Logits whose softmax is the mean of the heads' probabilities."""
    return torch.stack([head.float().log_softmax(dim=-1) for head in heads]).logsumexp(dim=0)
