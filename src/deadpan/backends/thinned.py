"""Weights that an original leaves out, and takes back from the int8 graphs of its export."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from deadpan.errors import require
from deadpan.files import check_version

FORMAT_VERSION = 1
FILE = "thinned.json"  # for each such weight: its graph, and its name there


def restored_weights(original: Path) -> dict[str, np.ndarray]:
    """As rounding to int8 left them. Most detectors leave none out."""
    if not (original / FILE).is_file():
        return {}
    require("onnx")
    import onnx

    listing = json.loads((original / FILE).read_bytes())
    check_version(original / FILE, listing["format_version"], FORMAT_VERSION)
    weights: dict[str, np.ndarray] = {}
    for graph, names in listing["graphs"].items():
        model = onnx.load(original.parent / Path(graph).name, load_external_data=False)
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
        weights |= {weight: widened(arrays, *place) for weight, place in names.items()}
    return weights


def widened(arrays: Mapping[str, np.ndarray], name: str, shrink: str | None) -> np.ndarray:
    """A product's matrix is stored transposed, with a part of its input's range in it."""
    values: np.ndarray = arrays[f"{name}.bytes"] * arrays[f"{name}.steps"]
    return (values.T * arrays[shrink]).copy() if shrink else values
