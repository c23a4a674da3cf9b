"""Stores a graph's large constants in half precision. onnxruntime widens them as it loads."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_FEWEST_VALUES = 10_000
_ROUNDING = 1e-3  # of a constant's norm; half precision loses less, unless values are out of range


def halve(file: Path) -> None:
    """In place. The scales of int8 weights stay exact."""
    model, casts = onnx.load(file), []
    for tensor in model.graph.initializer:
        if tensor.data_type != TensorProto.FLOAT or tensor.name.endswith(".steps"):
            continue
        values, name = numpy_helper.to_array(tensor), tensor.name
        with np.errstate(over="ignore"):
            half = values.astype(np.float16)
        wide = values.astype(np.float64)  # the norm of an attention mask overflows otherwise
        is_close = np.linalg.norm(half - wide) <= _ROUNDING * np.linalg.norm(wide)
        if values.size >= _FEWEST_VALUES and is_close:
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    nodes = onnx.GraphProto(node=[*casts, *model.graph.node]).node
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    onnx.save(model, file)
