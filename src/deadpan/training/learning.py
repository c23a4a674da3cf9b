"""Builds a detector's modules, and fits their weights: by the loop, or in one go."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from deadpan.backends.modules import Modules
from deadpan.backends.torch import TorchBackend
from deadpan.backends.weights import in_half_precision, read_weights, under
from deadpan.config import Config
from deadpan.config.streams import modality_of
from deadpan.encoders.base import VECTORS
from deadpan.encoders.network import Features, Stream
from deadpan.encoders.registry import build_preparer
from deadpan.errors import InputError
from deadpan.models.base import FittedModel
from deadpan.models.registry import find_architecture
from deadpan.sample import Sample
from deadpan.training.checkpoint import Checkpoint
from deadpan.training.configure import trainable
from deadpan.training.examples import Examples
from deadpan.training.loop import Loop, margins_of


def untrained_modules(
    config: Config, train: Sequence[Sample], backend: TorchBackend
) -> tuple[Config, Modules]:
    """With the config that has its encoders pinned and no unused ones. Fills in the preparers."""
    start = trainable(config.start_from) if config.start_from else None
    preparers, inherited = backend.preparers, {}
    for stream, settings in config.streams.items():
        if settings.start_from:
            folder, manifest = trainable(settings.start_from)
            theirs = "text" if modality_of(stream) == "text" else stream
            origin = manifest.config.streams.get(theirs) if manifest.config else None
            if origin is None or origin.kind != settings.kind or origin.kind == "words":
                raise InputError(f"{settings.start_from} has no {stream} encoder to start from")
            inherited[stream] = under(read_weights(folder), f"encoders.{theirs}.")
            same = ("name", "revision", "layers", "normaliser", "adapter_rank")
            settings = settings.model_copy(update={key: getattr(origin, key) for key in same})
        preparers[stream] = build_preparer(stream, settings, run=backend.run)
        if start:
            preparers[stream].state = start[1].state.get(stream, {})
        else:
            preparers[stream].fit(train)
    torch.manual_seed(config.seed)
    modules = Modules(config, preparers, find_architecture(config.architecture))
    for stream, encoder in modules.encoders.items():
        encoder.initialise()
        encoder.adopt(inherited.get(stream, {}))
    if start:
        modules.load_trained(read_weights(start[0]), complete=False)
    pinned = {stream: preparer.config for stream, preparer in preparers.items()}
    return config.model_copy(update={"encoders": pinned}), modules


def learn(
    config: Config,
    modules: Modules,
    train: Examples,
    valid: Examples,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    taught: torch.Tensor | None,
) -> tuple[np.ndarray | None, list[dict[str, Any]]]:
    """Fit `modules`. Returns the log, after held-out log-odds to calibrate on, if there are any."""
    margins, log = None, []
    if isinstance(modules.model, FittedModel):
        if not all(encoder.frozen for encoder in modules.encoders.values()):
            raise InputError(f"{config.architecture} needs frozen encoders; set tune=none")
        if taught is not None:
            raise InputError(f"{config.architecture} is solved in one go, and takes no teacher")
        vectors = _mean_vectors(modules, train)
        with torch.autocast("cpu", enabled=False):  # the solvers take float32 arrays
            held_out = modules.model.fit(vectors, train.targets, config.seed)
        modules.to(accelerator.device)
        margins = None if held_out is None or len(valid) else held_out.cpu().numpy()
    else:
        _fit_scalers(modules, train)
        state = Loop(config, modules, train, valid, accelerator, checkpoint, taught).run()
        margins, log = np.array(state.best_margins) if state.best_margins else None, state.log
    if config.train.store_half:
        for weight in modules.trained_weights().values():
            weight.copy_(in_half_precision(weight))
    if len(valid) and (margins is None or config.train.store_half):
        margins = margins_of(modules, valid, accelerator)
    return margins, log


@torch.no_grad()
def _mean_vectors(modules: Modules, examples: Examples) -> Features:
    pooled: dict[str, list[tuple[torch.Tensor, torch.Tensor]]] = {s: [] for s in modules.widths}
    for rows in examples.chunks():
        for name, stream in modules.features(examples.items(rows)).items():
            mean = stream.mean().float()
            pooled[name].append((mean[:, None].cpu(), stream.present[:, None].cpu()))
    return {
        name: Stream(*map(torch.cat, zip(*parts, strict=True))) for name, parts in pooled.items()
    }


def _fit_scalers(modules: Modules, examples: Examples) -> None:
    if not modules.scalers:
        return
    sums = {stream: np.zeros((3, modules.widths[stream])) for stream in modules.scalers}
    for rows in examples.chunks():
        for item in examples.items(rows):
            for stream in sums.keys() & item.keys():
                if VECTORS not in item[stream]:
                    raise InputError(f"train.standardise: {stream} has no frozen features to scale")
                vectors = item[stream][VECTORS].astype(float)
                sums[stream] += [(vectors**power).mean(axis=0) for power in range(3)]
    for stream, (count, total, squares) in sums.items():
        mean = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
        scaler = modules.scalers[stream]
        scaler.get_buffer("mean").copy_(torch.from_numpy(mean))
        scaler.get_buffer("deviation").copy_(
            torch.from_numpy(np.where(deviation > 1e-6, deviation, 1))
        )
