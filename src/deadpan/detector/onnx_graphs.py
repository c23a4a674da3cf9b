"""Writes a torch engine's modules as ONNX graphs, and quantises them."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from deadpan.detector.network import Network
from deadpan.detector.onnx_engine import HEAVY_KINDS, MODEL_GRAPH, TAGGER_GRAPH
from deadpan.detector.torch_engine import TorchEngine
from deadpan.encoders.base import Preparer, pad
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


class _Margin(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, **tensors: Tensor) -> Tensor:
        features = {
            stream: Stream(tensors[f"{stream}_vectors"], tensors[f"{stream}_mask"])
            for stream in self.network.widths
        }
        logits = self.network.output(features).logits
        return logits[:, 1] - logits[:, 0]


def write_graphs(engine: TorchEngine, examples: Sequence[Sample], folder: Path) -> None:
    """`examples` are several samples of different lengths, with every modality."""
    network, device = engine.network, engine.network.device

    def inputs_of(preparer: Preparer) -> dict[str, Tensor]:
        batch = pad([preparer.prepare(sample) for sample in examples])
        return {name: torch.from_numpy(array).to(device) for name, array in batch.items()}

    features = {}
    for position, (stream, preparer) in enumerate(engine.preparers.items()):
        preparer.export_files(folder)
        _write(network.encoders[stream], inputs_of(preparer), folder / f"{stream}.onnx")
        shape = (len(examples), 9 + position)
        features[f"{stream}_vectors"] = torch.zeros(*shape, network.widths[stream], device=device)
        features[f"{stream}_mask"] = torch.ones(shape, dtype=torch.bool, device=device)
    _write(_Margin(network), features, folder / f"{MODEL_GRAPH}.onnx")
    if engine.config.tagger:
        engine.tagger_preparer.export_files(folder)
        _write(engine.tagger, inputs_of(engine.tagger_preparer), folder / f"{TAGGER_GRAPH}.onnx")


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
            f"torch cannot export this detector's {file.stem} to ONNX (--debug shows why); "
            "use the detector as it is"
        ) from error
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this computer
    program.save(file, external_data=False)


def quantise_graphs(engine: TorchEngine, samples: Sequence[Sample], folder: Path) -> None:
    """`samples` show which channels run large."""
    from deadpan.detector.onnx_int8 import quantise

    heavy = {s: p for s, p in engine.preparers.items() if p.config.kind in HEAVY_KINDS}
    if engine.config.tagger:
        heavy[TAGGER_GRAPH] = engine.tagger_preparer
    for name, preparer in heavy.items():
        feeds = [pad([preparer.prepare(s)]) for s in samples if preparer.identify(s) is not None]
        with _quiet():
            quantise(folder / f"{name}.onnx", feeds)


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
