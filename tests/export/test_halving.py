import numpy as np
import onnx
from onnx import helper, numpy_helper

from deadpan.export.halving import halve


def test_only_constants_that_fit_in_half_precision_are_halved(tmp_path):
    constants = {
        "weight": np.random.default_rng(0).normal(size=10_000),
        "mask": np.full(10_000, np.finfo(np.float32).min),
    }
    tensors = [numpy_helper.from_array(v.astype(np.float32), n) for n, v in constants.items()]
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [], tensors)), tmp_path / "a.onnx")
    halve(tmp_path / "a.onnx")
    stored = map(numpy_helper.to_array, onnx.load(tmp_path / "a.onnx").graph.initializer)
    assert [each.dtype for each in stored] == [np.float16, np.float32]
