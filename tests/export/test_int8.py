import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from deadpan.backends.onnx import cpu_batches
from deadpan.export.int8 import quantise


def test_one_huge_channel_does_not_drown_the_others(tmp_path):
    random, file = np.random.default_rng(0), tmp_path / "layer.onnx"
    inputs, weight = (random.normal(size=size).astype("float32") for size in ((20, 64), (64, 8)))
    inputs[:, 0] *= 100
    weight[0] /= 100
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "layer",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [20, 64])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [20, 8])],
        [numpy_helper.from_array(weight, "w")],
    )
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]), file
    )
    quantise(file, [{"x": inputs}])
    assert "MatMulIntegerToFloat" in {node.op_type for node in onnx.load(file).graph.node}
    (result,) = onnxruntime.InferenceSession(file).run(None, {"x": inputs})
    # Unsmoothed, a step of the eight-bit scale is about 1.5, and the error is above 0.4.
    assert np.linalg.norm(result - inputs @ weight) / np.linalg.norm(inputs @ weight) < 0.08


def test_a_table_of_words_shrinks_and_keeps_its_rows(tmp_path):
    random, file = np.random.default_rng(0), tmp_path / "table.onnx"
    # Rows of very different sizes, which one scale for the whole table would flatten.
    table = (random.normal(size=(4000, 64)) * np.logspace(-3, 1, 4000)[:, None]).astype("float32")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "ids"], ["y"])],
        "table",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, 3])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 3, 64])],
        [numpy_helper.from_array(table, "table")],
    )
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]), file
    )
    ids = np.array([[0, 2000, 3999]])
    quantise(file, [{"ids": ids}])
    (rows,) = onnxruntime.InferenceSession(file).run(None, {"ids": ids})
    assert file.stat().st_size < 0.3 * table.nbytes
    errors = np.linalg.norm(rows - table[ids], axis=-1) / np.linalg.norm(table[ids], axis=-1)
    assert errors.max() < 0.01


def test_a_batch_is_padded_only_by_a_few_tokens_and_a_large_one_is_shared():
    assert cpu_batches([10, 30, 12, 29, 11], size=32, cores=2) == [[1, 3], [2, 4, 0]]
    assert cpu_batches([10, 10, 10], size=2, cores=2) == [[0, 1], [2]]
    assert list(map(len, cpu_batches([20] * 30, size=32, cores=2))) == [15, 15]
