"""Trained weights as a torch detector's file holds them."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from deadpan.backends.thinned import restored_weights
from deadpan.errors import InputError
from deadpan.store.folder import WEIGHTS


def read_weights(folder: Path) -> dict[str, Tensor]:
    try:
        stored = safetensors.torch.load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder / WEIGHTS} cannot be read ({error}); copy it again") from None
    stored |= {name: torch.from_numpy(array) for name, array in restored_weights(folder).items()}
    return {k: value.float() if value.dtype == torch.half else value for k, value in stored.items()}


def serialised(weights: Mapping[str, Tensor]) -> bytes:
    """In half precision where that loses nothing, as after `train.store_half`."""

    def narrowest(weight: Tensor) -> Tensor:
        lossless = weight.dtype == torch.float32 and torch.equal(weight.half().float(), weight)
        return weight.half() if lossless else weight

    return safetensors.torch.save({name: narrowest(w) for name, w in on_cpu(weights).items()})


def in_half_precision(weight: Tensor) -> Tensor:
    """Unless it is too small to be worth it, or has values that would overflow."""
    fits = weight.is_floating_point() and weight.numel() > 4096 and weight.abs().max() < 6e4
    return weight.half() if fits else weight


def under(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): value for k, value in weights.items() if k.startswith(prefix)}


def on_cpu(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Copies that later training does not touch, in the layout that safetensors needs."""
    return {
        name: value.detach().to("cpu", copy=True).contiguous() for name, value in weights.items()
    }
