"""Runs a detector in torch."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from deadpan.backends.base import Backend, fingerprint_of
from deadpan.backends.devices import choose_device, one_at_a_time
from deadpan.backends.modules import Modules
from deadpan.backends.probe import check_probe, write_probe
from deadpan.backends.weights import on_cpu, read_weights, serialised, under
from deadpan.encoders.base import Arrays, Blueprint, Item, pad
from deadpan.encoders.batches import BATCH_SIZE, batches_by_shape
from deadpan.encoders.network import merge_adapters
from deadpan.models.registry import find_architecture
from deadpan.store.folder import WEIGHTS
from deadpan.store.manifest import Manifest


class TorchBackend(Backend):
    """Training starts with an empty one, for its preparers, and hands it the modules at the end."""

    modules: Modules

    def __init__(self, device: str | None = None, batch_size: int | None = None) -> None:
        super().__init__(device)
        self.device, self.batch_size = choose_device(device), batch_size or BATCH_SIZE
        self.weights: dict[str, Tensor] = {}  # all that was trained, a step's network included
        self._built: dict[str, nn.Module] = {}
        self._building = threading.Lock()

    @classmethod
    def load(
        cls, folder: Path, manifest: Manifest, device: str | None, batch_size: int | None
    ) -> Self:
        assert manifest.config is not None
        backend = cls(device, batch_size)
        architecture = find_architecture(manifest.config.architecture, may_import=False)
        weights = read_weights(folder)
        backend.restore_preparers(manifest)
        with torch.random.fork_rng(devices=[]):
            modules = Modules(manifest.config, backend.preparers, architecture)
        modules.load_trained(weights)
        of_steps = {name: weights[name] for name in weights.keys() - modules.trained_weights()}
        backend.take_over(modules.to(backend.device), of_steps)
        with one_at_a_time(backend.device):
            check_probe(folder, backend.preparers, modules)
        return backend

    def take_over(self, modules: Modules, of_steps: dict[str, Tensor]) -> None:
        """`modules` cannot be trained afterwards."""
        self.modules, self.frozen = modules.eval(), modules.frozen_streams(self.preparers)
        self.weights = of_steps | on_cpu(modules.trained_weights())
        merge_adapters(modules)

    def outputs(self, items: Sequence[Item], also: Collection[str] = ()) -> dict[str, np.ndarray]:
        return self.modules.outputs(items, also, self.batch_size)

    @torch.inference_mode()
    def run(self, blueprint: Blueprint, rows: Sequence[Arrays]) -> list[np.ndarray]:
        module = self.module(blueprint)
        results: dict[int, np.ndarray] = {}
        for batch in batches_by_shape(rows, self.batch_size):
            padded = pad([rows[index] for index in batch])
            with one_at_a_time(self.device):
                given = {name: torch.from_numpy(a).to(self.device) for name, a in padded.items()}
                results.update(zip(batch, module(**given).float().cpu().numpy(), strict=True))
        return [results[index] for index in range(len(rows))]

    def module(self, blueprint: Blueprint) -> nn.Module:
        """Built at its first use, so that text alone downloads no encoder of pictures or sound."""
        with one_at_a_time(self.device), self._building:
            if blueprint.name not in self._built:
                # Weights that were made in inference mode could not be exported later.
                with (
                    torch.random.fork_rng(devices=[]),
                    torch.inference_mode(False),
                    torch.no_grad(),
                ):
                    built = blueprint.build(under(self.weights, f"{blueprint.name}."))
                    self._built[blueprint.name] = built.to(self.device).eval()
            return self._built[blueprint.name]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of([hashlib.sha256(serialised(self.weights)).digest()])

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS).write_bytes(serialised(self.weights))
        with one_at_a_time(self.device):
            write_probe(folder, self.preparers, self.modules)
