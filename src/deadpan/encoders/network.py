"""The torch side of an encoder, and the ways to tune a pretrained one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from deadpan.config import EncoderConfig
from deadpan.errors import InputError


class Stream(NamedTuple):
    """One modality of a batch. Real positions come first; an absent modality has none."""

    vectors: Tensor  # [batch, length, width]
    mask: Tensor  # [batch, length], true at real positions

    @property
    def present(self) -> Tensor:
        return self.mask.any(dim=1)

    def mean(self) -> Tensor:
        """The masked mean over positions; zero where the modality is absent."""
        weights = self.mask.unsqueeze(-1).to(self.vectors.dtype)
        return (self.vectors * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)

    @classmethod
    def single(cls, vector: Tensor) -> Stream:
        """A stream of one position for each sample."""
        vectors = vector.unsqueeze(1)
        return cls(vectors, torch.ones_like(vectors[..., 0], dtype=torch.bool))


Features = dict[str, Stream]


class Encoder(nn.Module):
    """`forward` takes a preparer's padded arrays by name and returns a Stream."""

    width: int

    def __init__(self) -> None:
        super().__init__()
        # Weights that differ from the pretrained ones, although they are not being trained.
        self.inherited: set[str] = set()

    @property
    def frozen(self) -> bool:
        return not any(weight.requires_grad for weight in self.parameters())

    def initialise(self) -> None:
        """Set starting weights that only training needs, so that loading can skip their source."""

    def own_weights(self) -> dict[str, Tensor]:
        """The weights that a download cannot supply."""
        return {
            name: weight
            for name, weight in self.named_parameters()
            if weight.requires_grad or name in self.inherited
        }

    def adopt(self, weights: dict[str, Tensor]) -> set[str]:
        """Take over the `own_weights` of an encoder on the same pretrained model, however either
        is tuned. Returns their names here."""
        for name, weight in weights.items():
            if name.endswith(".down.weight"):
                add_adapter(self, name.removesuffix(".down.weight"), len(weight), trained=False)
        adapted = {path for path, module in self.named_modules() if isinstance(module, Adapter)}
        places = {name: name.rpartition(".") for name in weights}
        weights = {
            f"{layer}.base.{leaf}" if layer in adapted else name: weights[name]
            for name, (layer, _, leaf) in places.items()
        }
        unexpected = self.load_state_dict(weights, strict=False).unexpected_keys
        if unexpected:
            raise RuntimeError(f"the encoder has no weight {unexpected[0]}")
        self.inherited |= set(weights)
        return set(weights)

    def train(self, mode: bool = True) -> Self:
        super().train(mode and not self.frozen)
        # Running statistics are not saved, so they must stay the pretrained ones.
        for module in self.modules():
            if isinstance(module, nn.modules.batchnorm._BatchNorm):
                module.eval()
        return self


class Adapter(nn.Module):
    """A frozen linear layer plus a trained low-rank update (LoRA)."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.base(inputs) + self.up(self.down(inputs))

    def merged(self) -> nn.Linear:
        self.base.weight.data += self.up.weight.data @ self.down.weight.data
        return self.base


def add_adapter(root: nn.Module, path: str, rank: int, trained: bool = True) -> None:
    layer = root.get_submodule(path)
    if isinstance(layer, nn.Linear):
        adapter = Adapter(layer, rank)
        adapter.down.requires_grad_(trained)
        adapter.up.requires_grad_(trained)
        root.set_submodule(path, adapter)


def merge_adapters(root: nn.Module) -> None:
    """Fold every adapter into its layer, in place: the same function at less cost."""
    for path, module in list(root.named_modules()):
        if isinstance(module, Adapter):
            root.set_submodule(path, module.merged())


def pool(stream: Stream, pooling: str) -> Stream:
    """The poolings that need nothing but a model's last layer."""
    if pooling == "mean":
        return Stream.single(stream.mean())
    if pooling == "cls":
        return Stream.single(stream.vectors[:, 0])
    if pooling == "cls_mean":
        return Stream.single(torch.cat([stream.vectors[:, 0], stream.mean()], dim=-1))
    return stream


def set_tuning(model: nn.Module, config: EncoderConfig) -> None:
    """Unfreeze the part of a pretrained `model` that `config.tune` names."""
    if config.tune == "all":
        model.requires_grad_(True)
    elif config.tune == "top":
        _blocks(model)[-config.top_layers :].requires_grad_(True)
    elif config.tune == "adapters":
        blocks = _blocks(model)
        adapted = {str(index) for index in range(len(blocks))[-(config.adapter_layers or 0) :]}
        paths = [path for path in _linear_paths(blocks) if path.partition(".")[0] in adapted]
        if not paths:
            raise InputError(f"{config.name} has no linear layers to adapt; use tune=top")
        for path in paths:
            add_adapter(blocks, path, config.adapter_rank)
    if isinstance(pooler := getattr(model, "pooler", None), nn.Module):
        pooler.requires_grad_(config.tune != "none" and config.pooling == "pooler")


def _blocks(model: nn.Module) -> nn.ModuleList:
    """The stack of layers: in any architecture, the list that holds the most weights."""
    stacks = [module for module in model.modules() if isinstance(module, nn.ModuleList)]
    if not stacks:
        raise InputError("this encoder has no stack of layers; use tune=none or tune=all")
    return max(stacks, key=lambda stack: sum(weight.numel() for weight in stack.parameters()))


def _linear_paths(root: nn.Module) -> Iterator[str]:
    return (path for path, module in root.named_modules() if isinstance(module, nn.Linear))
