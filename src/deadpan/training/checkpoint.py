"""The state of an unfinished run, in one file that is replaced whole."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.optim import Optimizer

from deadpan.backends.weights import on_cpu, under
from deadpan.config import Config
from deadpan.errors import warn
from deadpan.files import atomic_file, cache_folder
from deadpan.hashing import digest
from deadpan.store import migrate

FORMAT_VERSION = 1


@dataclass
class RunState:
    step: int = 0
    best_score: float | None = None
    best_margins: list[float] = field(default_factory=list)  # on the validation samples
    epochs_without_gain: int = 0
    totals: dict[str, list[float]] = field(default_factory=dict)  # this epoch's [sum, count]
    log: list[dict[str, Any]] = field(default_factory=list)
    loss_scaler: dict[str, Any] = field(default_factory=dict)


@dataclass
class Snapshot:
    state: RunState
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    moments: dict[str, Tensor]


class Checkpoint:
    """Named by the run's config and data, so that only the same run resumes from it."""

    def __init__(self, config: Config, data: list[Any]) -> None:
        """`data` holds all else that decides the run."""
        name = digest([config.model_dump(exclude_defaults=True), *data])
        names = (name, migrate.checkpoint_name(config, data))
        folder = cache_folder() / "checkpoints"
        paths = [folder / f"{name}.v{FORMAT_VERSION}.safetensors" for name in names]
        self.path = next(filter(Path.is_file, paths), paths[0])

    def write(self, snapshot: Snapshot) -> None:
        tensors = {
            f"{part}/{name}": value
            for part in ("weights", "best_weights", "moments")
            for name, value in on_cpu(getattr(snapshot, part)).items()
        }
        with atomic_file(self.path) as draft:
            safetensors.torch.save_file(tensors, draft, {"state": json.dumps(vars(snapshot.state))})

    def read(self) -> Snapshot | None:
        if not self.path.is_file():
            return None
        try:
            with safe_open(self.path, "pt") as file:
                state = RunState(**json.loads(file.metadata()["state"]))
            tensors = on_cpu(safetensors.torch.load_file(self.path))
        except (SafetensorError, ValueError, KeyError, TypeError):
            warn(f"the checkpoint {self.path} is damaged; training starts from the beginning")
            return None
        parts = (under(tensors, f"{part}/") for part in ("weights", "best_weights", "moments"))
        return Snapshot(state, *parts)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def moments_of(optimiser: Optimizer) -> dict[str, Tensor]:
    state = optimiser.state_dict()["state"]
    return {f"{index}/{name}": value for index in state for name, value in state[index].items()}


def restore_moments(optimiser: Optimizer, moments: dict[str, Tensor]) -> None:
    state: dict[int, dict[str, Tensor]] = {}
    for key, value in moments.items():
        index, name = key.split("/")
        state.setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
