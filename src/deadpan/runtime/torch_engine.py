"""Runs a detector in torch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from deadpan.config import Config
from deadpan.encoders.base import Item, Preparer
from deadpan.encoders.inputs import BATCH_SIZE, batches_by_length, item_length
from deadpan.encoders.network import merge_adapters
from deadpan.errors import InputError
from deadpan.models.registry import find_architecture
from deadpan.runtime.devices import one_at_a_time
from deadpan.runtime.engine import State, restore_preparers
from deadpan.runtime.network import Network, on_cpu, weights_digest
from deadpan.runtime.probe import check_probe, write_probe
from deadpan.runtime.torch_runtime import TorchRuntime

WEIGHTS = "model.safetensors"


class TorchEngine:
    def __init__(
        self, preparers: dict[str, Preparer], network: Network, runtime: TorchRuntime
    ) -> None:
        """Takes over `network`, which cannot be trained afterwards."""
        self.preparers, self.network, self.runtime = preparers, network.eval(), runtime
        self.frozen = network.frozen_streams(preparers)
        self.weights = runtime.weights | on_cpu(network.trained_weights())
        merge_adapters(network)

    @classmethod
    def load(
        cls, folder: Path, config: Config, state: State, device: str | None, batch_size: int | None
    ) -> TorchEngine:
        runtime = TorchRuntime(device, batch_size)
        architecture = find_architecture(config.architecture, may_import=False)
        weights, preparers = read_weights(folder), restore_preparers(config, state, runtime)
        with torch.random.fork_rng(devices=[]):
            network = Network(config, preparers, architecture)
        network.load_trained(weights)
        own = network.trained_weights()
        runtime.weights = {name: value for name, value in weights.items() if name not in own}
        engine = cls(preparers, network.to(runtime.device), runtime)
        with one_at_a_time(runtime.device):
            check_probe(folder, preparers, network)
        return engine

    @cached_property
    def fingerprint(self) -> str:
        return weights_digest(self.weights)

    def margins(self, items: Sequence[Item]) -> np.ndarray:
        return network_margins(self.network, items, self.runtime.batch_size)

    def margins_and_means(self, items: Sequence[Item], stream: str) -> np.ndarray:
        return _run(self.network, items, self.runtime.batch_size, stream)

    @torch.inference_mode()
    def parts(self, items: Sequence[Item]) -> dict[str, np.ndarray]:
        """What the model offers to plots, for one batch."""
        with one_at_a_time(self.runtime.device):
            parts = self.network.output(self.network.features(items)).parts
            return {name: part.float().cpu().numpy() for name, part in parts.items()}

    def save(self, folder: Path) -> None:
        weights = {name: _narrowest(value) for name, value in self.weights.items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        with one_at_a_time(self.runtime.device):
            write_probe(folder, self.preparers, self.network)


def network_margins(network: Network, items: Sequence[Item], size: int = BATCH_SIZE) -> np.ndarray:
    return _run(network, items, size, None)[:, 0]


@torch.inference_mode()
def _run(network: Network, items: Sequence[Item], size: int, stream: str | None) -> np.ndarray:
    results = np.zeros((len(items), 1 + (network.widths[stream] if stream else 0)))
    for batch in batches_by_length([item_length(item) for item in items], size):
        with one_at_a_time(network.device):
            features = network.features([items[index] for index in batch])
            logits = network.output(features).logits
            results[batch, 0] = (logits[:, 1] - logits[:, 0]).float().cpu().numpy()
            if stream:
                results[batch, 1:] = features[stream].mean().float().cpu().numpy()
    return results


def in_half_precision(weight: Tensor) -> Tensor:
    """Unless it is too small to be worth it, or has values that would overflow."""
    fits = weight.is_floating_point() and weight.numel() > 4096 and weight.abs().max() < 6e4
    return weight.half() if fits else weight


def _narrowest(weight: Tensor) -> Tensor:
    """Half precision where that loses nothing, as after `train.store_half`."""
    lossless = weight.dtype == torch.float32 and torch.equal(weight.half().float(), weight)
    return weight.half() if lossless else weight


def read_weights(folder: Path) -> dict[str, Tensor]:
    try:
        stored = safetensors.torch.load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder / WEIGHTS} cannot be read ({error}); copy it again") from None
    return {k: value.float() if value.dtype == torch.half else value for k, value in stored.items()}
