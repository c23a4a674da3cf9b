"""Runs a detector in torch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from deadpan.config import Config
from deadpan.detector.engine import restore_preparers
from deadpan.detector.network import Network, on_cpu, under, weights_digest
from deadpan.detector.storage import WEIGHTS, Manifest
from deadpan.detector.tagger import Tagger
from deadpan.encoders.base import Arrays, Item, Preparer, pad
from deadpan.encoders.inputs import BATCH_SIZE, batches_by_length, item_length
from deadpan.encoders.network import best_device, merge_adapters
from deadpan.errors import InputError
from deadpan.models.registry import find_architecture


class TorchEngine:
    def __init__(
        self,
        config: Config,
        preparers: dict[str, Preparer],
        network: Network,
        tagger_weights: Mapping[str, Tensor],
    ) -> None:
        """Takes over `network`, which cannot be trained afterwards."""
        self.config, self.preparers, self.network = config, preparers, network.eval()
        self.frozen = network.frozen_streams(preparers)
        self.weights = on_cpu(network.trained_weights())
        self.weights |= {f"tagger.{name}": value for name, value in tagger_weights.items()}
        merge_adapters(network)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest, device: str | None) -> TorchEngine:
        config, target = manifest.config, choose_device(device)
        architecture = find_architecture(config.architecture, may_import=False)
        weights, preparers = read_weights(folder), restore_preparers(manifest)
        for preparer in preparers.values():
            preparer.restore(folder)
        with torch.random.fork_rng(devices=[]):
            network = Network(config, preparers, architecture)
        network.load_trained(weights)
        return cls(config, preparers, network.to(target), under(weights, "tagger."))

    @cached_property
    def tagger(self) -> Tagger:
        """Built at the first picture, so that text alone downloads no picture encoder."""
        assert self.config.tagger is not None
        tagger = Tagger(self.config.tagger, under(self.weights, "tagger."))
        return tagger.to(self.network.device).eval()

    @property
    def tagger_preparer(self) -> Preparer:
        return self.tagger.preparer

    @cached_property
    def fingerprint(self) -> str:
        return weights_digest(self.weights)

    def margins(self, items: Sequence[Item]) -> np.ndarray:
        return network_margins(self.network, items)

    @torch.inference_mode()
    def tag_scores(self, pictures: Sequence[Arrays]) -> np.ndarray:
        pixels = torch.from_numpy(pad(pictures)["pixels"]).to(self.network.device)
        return torch.cat([self.tagger(batch) for batch in pixels.split(BATCH_SIZE)]).cpu().numpy()

    def save(self, folder: Path) -> None:
        weights = {name: _narrowest(value) for name, value in self.weights.items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        for preparer in self.preparers.values():
            preparer.store(folder)


@torch.inference_mode()
def network_margins(network: Network, items: Sequence[Item]) -> np.ndarray:
    margins = np.zeros(len(items))
    for batch in batches_by_length([item_length(item) for item in items]):
        logits = network.output(network.features([items[index] for index in batch])).logits
        margins[batch] = (logits[:, 1] - logits[:, 0]).float().cpu().numpy()
    return margins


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


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return best_device()
    if name.partition(":")[0] not in ("cpu", best_device().type):
        raise InputError(f"the device {name} is not present; use {best_device().type}")
    return torch.device(name)
