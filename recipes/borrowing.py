"""Takes a frozen encoder's weights out of its graph, which `backends/borrowed.py` puts back."""

import json
import zlib
from pathlib import Path

import onnx

from deadpan.backends import borrowed
from deadpan.config import EncoderConfig
from deadpan.store.folder import BORROWED

_FEWEST_VALUES = 4096  # onnxruntime needs the small ones at hand to work out shapes


def borrow_weights(graph: Path, config: EncoderConfig) -> None:
    """The export gives weights new names, so they are known by their values."""
    assert config.name is not None
    offered = {
        zlib.crc32(borrowed.read_weight(file, key, transposed).data): (key, transposed)
        for key, file in borrowed.stored_weights(config.name, config.revision).items()
        for transposed in (True, False)
    }
    model, taken = onnx.load(graph), {}
    for weight in list(model.graph.initializer):
        checksum = zlib.crc32(weight.raw_data)
        if len(weight.raw_data) >= 4 * _FEWEST_VALUES and checksum in offered:
            taken[weight.name] = (*offered[checksum], checksum)
            given = onnx.helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims)
            model.graph.input.append(given)
            model.graph.initializer.remove(weight)
    graph.write_bytes(model.SerializeToString())
    loan = {"model": config.name, "revision": config.revision, "weights": taken}
    listing = json.dumps({"format_version": borrowed.FORMAT_VERSION, **loan})
    graph.with_suffix(BORROWED).write_text(listing + "\n", encoding="utf-8")
