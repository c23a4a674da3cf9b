"""Takes out of an export's original what its int8 graphs hold too."""

import json
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy

from deadpan.backends import thinned
from deadpan.backends.probe import write_probe
from deadpan.backends.torch import TorchBackend
from deadpan.detector import Detector
from deadpan.store.folder import ORIGINAL, PROBE, WEIGHTS

_ROUNDING = 0.1  # of a matrix's norm; two different matrices are far further apart


def thin_original(export: Path) -> None:
    """It can still be trained from, with its large matrices as int8 rounded them."""
    original = export / ORIGINAL
    weights = safetensors.numpy.load_file(original / WEIGHTS)
    graphs: dict[str, dict[str, tuple[str, str | None]]] = {}
    for graph in sorted(export.glob("*.onnx")):
        model, found = onnx.load(graph), {}
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
        for place in _rounded(model):
            # The export gives weights new names, so they are known by their values.
            rounded = thinned.widened(arrays, *place)
            if name := next((n for n, w in weights.items() if _is_alike(w, rounded)), None):
                found[name] = place
                del weights[name]
        graphs |= {graph.name: found} if found else {}
    (original / WEIGHTS).write_bytes(safetensors.numpy.save(weights))
    listing = {"format_version": thinned.FORMAT_VERSION, "graphs": graphs}
    (original / thinned.FILE).write_text(json.dumps(listing) + "\n", encoding="utf-8")
    (original / PROBE).unlink()
    backend = Detector.load(original, device="cpu").backend
    assert isinstance(backend, TorchBackend)
    write_probe(original, backend.preparers, backend.modules)


def _rounded(model: onnx.ModelProto) -> list[tuple[str, str | None]]:
    """The name of each matrix in int8 and, for a product's, that of its input's scales."""
    places: list[tuple[str, str | None]] = []
    for node in model.graph.node:
        names = [name.removesuffix(".bytes") for name in node.input[:2]]
        if node.op_type == "MatMulIntegerToFloat":
            places.append((names[1], f"{names[0]}.shrink"))
        elif node.op_type == "Gather" and node.input[0].endswith(".bytes"):
            places.append((names[0], None))
    return places


def _is_alike(weight: np.ndarray, rounded: np.ndarray) -> bool:
    if weight.shape != rounded.shape:
        return False
    return bool(np.linalg.norm(rounded - weight) < _ROUNDING * np.linalg.norm(rounded))
