"""Quantises the matrix products of an ONNX graph to int8."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from deadpan.encoders.base import Arrays


def quantise(file: Path, feeds: Sequence[Arrays]) -> None:
    """In place. `feeds` are typical inputs."""
    model = onnx.load(file)
    del model.graph.value_info[:]  # the quantiser's own inference disputes these shapes
    smooth(model, feeds)
    quantize_dynamic(
        model,
        file,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,  # without VNNI, full 8-bit weights overflow
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def smooth(model: onnx.ModelProto, feeds: Sequence[Arrays]) -> None:
    """Move half of each input channel's range into the weights (SmoothQuant, Xiao et al. 2023).

    The function stays the same. A few channels are otherwise so large that eight bits leave the
    others almost nothing.
    """
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    uses = [name for node in graph.node for name in node.input]
    products = defaultdict(list)
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in constants:
            products[node.input[0]].append(node)
    readers = {
        name: nodes
        for name, nodes in products.items()
        if all(uses.count(n.input[1]) == 1 and len(constants[n.input[1]].dims) == 2 for n in nodes)
    }
    for name, peak in _channel_peaks(model, list(readers), feeds).items():
        scale = np.sqrt(np.maximum(peak, np.median(peak)) + 1e-6).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(1 / scale, f"{name}.shrink"))
        for node in readers[name]:
            weight = constants[node.input[1]]
            widened = numpy_helper.to_array(weight) * scale[:, None]
            weight.CopyFrom(numpy_helper.from_array(widened, weight.name))
            node.input[0] = f"{name}.smooth"
        first = next(i for i, node in enumerate(graph.node) if f"{name}.smooth" in node.input)
        shrink = helper.make_node("Mul", [name, f"{name}.shrink"], [f"{name}.smooth"])
        graph.node.insert(first, shrink)


def _channel_peaks(model: onnx.ModelProto, names: list[str], feeds: Sequence[Arrays]) -> Arrays:
    if not names:
        return {}
    watched = onnx.ModelProto()
    watched.CopyFrom(model)
    watched.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = onnxruntime.InferenceSession(
        watched.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    peaks = [
        [np.abs(values).reshape(-1, values.shape[-1]).max(axis=0) for values in outputs]
        for outputs in (session.run(names, feed) for feed in feeds)
    ]
    return {name: np.max(each, axis=0) for name, *each in zip(names, *peaks, strict=True)}
