"""Quantises an ONNX graph's matrix products and its table of words to int8.

The scales are fixed here, from typical inputs. A result therefore does not depend on its batch,
and no pass over the activations is spent on finding their range.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import GraphProto, NodeProto, helper, numpy_helper

from deadpan.encoders.base import Arrays

# Without VNNI, products of full 8-bit weights overflow.
_LARGEST_WEIGHT = 63
_FEWEST_WORDS = 2000  # a smaller table, as of positions, stays exact
_CONTRIB = "com.microsoft"

Ranges = dict[str, tuple[np.ndarray, np.ndarray]]  # each channel's lowest and highest value


def quantise(file: Path, feeds: Sequence[Arrays]) -> None:
    """In place. `feeds` are typical inputs."""
    model = onnx.load(file)
    graph = _Editor(model.graph)
    products = defaultdict(list)
    for node in graph.nodes:
        if node.op_type == "MatMul" and graph.is_own_matrix(node.input[1]):
            products[node.input[0]].append(node)
    for name, (low, high) in _channel_ranges(model, list(products), feeds).items():
        _quantise_products(graph, name, products[name], low, high)
    for node in list(graph.nodes):
        if node.op_type == "Gather" and graph.is_own_matrix(node.input[0]):
            _quantise_table(graph, node)
    graph.finish()
    if all(opset.domain != _CONTRIB for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
    onnx.save(model, file)


def _quantise_products(
    graph: "_Editor", name: str, nodes: list[NodeProto], low: np.ndarray, high: np.ndarray
) -> None:
    """Half of each input channel's range moves into the weights (SmoothQuant, Xiao et al. 2023).

    A few channels are otherwise so large that eight bits leave the others almost nothing.
    """
    peak = np.maximum(high, -low)
    spread = np.sqrt(np.maximum(peak, np.median(peak)) + 1e-6)
    lowest, highest = min((low / spread).min(), 0), max((high / spread).max(), 1e-6)
    step = graph.constant(f"{name}.step", np.float32((highest - lowest) / 255))
    zero = graph.constant(f"{name}.zero", np.uint8(round(-255 * lowest / (highest - lowest))))
    shrink = graph.constant(f"{name}.shrink", (1 / spread).astype(np.float32))
    opening = [
        helper.make_node("Mul", [name, shrink], [f"{name}.smooth"]),
        helper.make_node("QuantizeLinear", [f"{name}.smooth", step, zero], [f"{name}.bytes"]),
    ]
    for node in nodes:
        weights, steps = _to_bytes(graph.array(node.input[1]) * spread[:, None], 0, _LARGEST_WEIGHT)
        bias, output = graph.take_bias(node.output[0], weights.shape[1])
        inputs = [f"{name}.bytes", graph.constant(f"{node.input[1]}.bytes", weights), step]
        inputs += [graph.constant(f"{node.input[1]}.steps", steps[0]), zero, "", bias]
        product = helper.make_node("MatMulIntegerToFloat", inputs, [output], domain=_CONTRIB)
        graph.replace(node, [*opening, product])
        opening = []


def _quantise_table(graph: "_Editor", node: NodeProto) -> None:
    (name, rows), (output,) = node.input, node.output
    by_row = all(attribute.i == 0 for attribute in node.attribute)
    if not by_row or len(table := graph.array(name)) < _FEWEST_WORDS:
        return
    weights, steps = _to_bytes(table, 1, 127)
    found, scales, widened = (f"{output}.{part}" for part in ("bytes", "steps", "floats"))
    lookup = [
        helper.make_node("Gather", [graph.constant(f"{name}.bytes", weights), rows], [found]),
        helper.make_node("Gather", [graph.constant(f"{name}.steps", steps), rows], [scales]),
        helper.make_node("Cast", [found], [widened], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [widened, scales], [output]),
    ]
    graph.replace(node, lookup)


def _to_bytes(values: np.ndarray, axis: int, largest: int) -> tuple[np.ndarray, np.ndarray]:
    steps = np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-12) / largest
    return np.round(values / steps).astype(np.int8), steps.astype(np.float32)


def _channel_ranges(model: onnx.ModelProto, names: list[str], feeds: Sequence[Arrays]) -> Ranges:
    if not names:
        return {}
    watched = onnx.ModelProto()
    watched.CopyFrom(model)
    watched.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(
        watched.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    ranges: Ranges = {}
    for feed in feeds:
        for name, values in zip(names, session.run(names, feed), strict=True):
            rows = values.reshape(-1, values.shape[-1])
            low, high = ranges.get(name, (rows[0], rows[0]))
            ranges[name] = np.minimum(low, rows.min(axis=0)), np.maximum(high, rows.max(axis=0))
    return ranges


class _Editor:
    """Changes a graph's nodes and constants, and keeps their order."""

    def __init__(self, graph: GraphProto) -> None:
        self._graph, self.nodes = graph, list(graph.node)
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._readers = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self._readers[name].append(node)

    def is_own_matrix(self, name: str) -> bool:
        """Whether `name` is a constant matrix of floats that only one node reads."""
        tensor = self._constants.get(name)
        is_matrix = tensor and len(tensor.dims) == 2 and tensor.data_type == tensor.FLOAT
        return bool(is_matrix) and len(self._readers[name]) == 1

    def array(self, name: str) -> np.ndarray:
        array: np.ndarray = numpy_helper.to_array(self._constants[name])
        return array

    def constant(self, name: str, value: np.ndarray | np.generic) -> str:
        self._constants[name] = numpy_helper.from_array(np.asarray(value), name)
        return name

    def take_bias(self, product: str, width: int) -> tuple[str, str]:
        """Remove the sum of `product` and a bias, if that is its one use. Gives both names."""
        readers = self._readers[product]
        if len(readers) == 1 and readers[0].op_type == "Add":
            for name in readers[0].input:
                if name in self._constants and list(self._constants[name].dims) == [width]:
                    self.replace(readers[0], [])
                    return name, readers[0].output[0]
        return "", product

    def replace(self, old: NodeProto, new: list[NodeProto]) -> None:
        place = next(index for index, node in enumerate(self.nodes) if node is old)
        self.nodes[place : place + 1] = new

    def finish(self) -> None:
        used = {name for node in self.nodes for name in node.input}
        used |= {output.name for output in self._graph.output}
        finished = GraphProto(node=self.nodes)
        finished.initializer.extend(t for name, t in self._constants.items() if name in used)
        for part in ("node", "initializer"):
            self._graph.ClearField(part)
            getattr(self._graph, part).extend(getattr(finished, part))
