"""Writes a torch detector's modules as ONNX graphs."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from deadpan.backends.modules import Modules
from deadpan.backends.onnx import HEAVY_KINDS, MODEL_GRAPH
from deadpan.backends.torch import TorchBackend
from deadpan.detector import Detector
from deadpan.encoders.base import Arrays, pad
from deadpan.encoders.network import Stream
from deadpan.errors import DeadpanError
from deadpan.progress import note
from deadpan.sample import Sample


class _Named(nn.Module):
    """Calls `module` with its positional tensors under `names`."""

    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, tensors: list[Tensor]) -> Tensor | tuple[Tensor, ...]:
        result = self.module(**dict(zip(self.names, tensors, strict=True)))
        return tuple(result) if isinstance(result, Stream) else result


class _Outputs(nn.Module):
    def __init__(self, network: Modules) -> None:
        super().__init__()
        self.network = network

    def forward(self, **tensors: Tensor) -> tuple[Tensor, ...]:
        features = {
            stream: Stream(tensors[f"{stream}_vectors"], tensors[f"{stream}_mask"])
            for stream in self.network.widths
        }
        return tuple(self.network.named_outputs(features).values())


def write_graphs(
    detector: Detector, samples: Sequence[Sample], folder: Path
) -> dict[str, list[Arrays]]:
    """Write every network, and return the heavy ones' names with their input for `samples`.

    The first two samples differ in length, and have every modality.
    """
    backend = detector.backend
    assert isinstance(backend, TorchBackend)
    network, heavy = backend.modules, {}
    features: Arrays = {}

    def write(name: str, module: nn.Module, rows: list[Arrays]) -> None:
        batch = {key: torch.from_numpy(a).to(network.device) for key, a in pad(rows[:2]).items()}
        _write(module, batch, folder / f"{name}.onnx")

    for position, (stream, preparer) in enumerate(backend.preparers.items()):
        preparer.export_files(folder)
        if preparer.has_encoder:
            rows = [preparer.prepare(s) for s in samples if preparer.identify(s) is not None]
            write(stream, network.encoders[stream], rows)
            if preparer.config.kind in HEAVY_KINDS:
                heavy[stream] = rows
        for blueprint, rows in preparer.networks():
            write(blueprint.name, backend.module(blueprint), rows)
        shape = (9 + position, network.widths[stream])
        features[f"{stream}_vectors"] = np.zeros(shape, np.float32)
        features[f"{stream}_mask"] = np.ones(shape[0], bool)
    write(MODEL_GRAPH, _Outputs(network), [features, features])
    for step in detector.steps:
        for blueprint, rows in step.export(folder, samples, backend):
            write(blueprint.name, backend.module(blueprint), rows)
            heavy[blueprint.name] = rows
    return heavy


def _write(module: nn.Module, inputs: dict[str, Tensor], file: Path) -> None:
    note(f"Exporting {file.name}")
    free = torch.export.Dim.DYNAMIC
    shapes = [{0: free} if name == "pixels" else {0: free, 1: free} for name in inputs]
    try:
        with _quiet(), torch.no_grad():
            program = torch.onnx.export(
                _Named(module, list(inputs)).eval(),
                (list(inputs.values()),),
                input_names=list(inputs),
                dynamic_shapes=(shapes,),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise DeadpanError(
            f"torch cannot export this detector's {file.stem} to ONNX ({type(error).__name__}); "
            "use the detector as it is"
        ) from error
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this computer
    program.save(file, external_data=False)


@contextmanager
def _quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
