"""Models of one node, run with their inputs given in each way that changes how they compile."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import braze

OPSETS = {"": 23, "ai.onnx.ml": 3, "com.microsoft": 1}
WAYS = ["static", "dynamic", "mixed", "constant"]


def integers(low, high, *shape, dtype=np.int64):
    return np.random.default_rng([high - low, *shape]).integers(low, high, shape).astype(dtype)


def uniform(low, high, *shape):
    return np.random.default_rng([1, *shape]).uniform(low, high, shape).astype(np.float32)


def floats(*values):
    return np.array(values, np.float32)


def build(op, inputs, way="static", outputs=1, opset=None, **attributes):
    """The model and its feeds. "mixed" feeds the first input, and makes constants of the others."""
    domain, _, op = op.rpartition(".")
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    given = {name: np.asarray(x) for name, x in zip(names, inputs, strict=True) if name}
    feeds = dict(list(given.items())[: {"constant": 0, "mixed": 1}.get(way)])
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(x.dtype),
            x.shape if way == "static" else [None] * x.ndim,
        )
        for name, x in feeds.items()
    ]
    constants = [numpy_helper.from_array(x, name) for name, x in given.items() if name not in feeds]
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(op, names, results, domain=domain, **attributes)
    graph = helper.make_graph(
        [node], op, declared, [onnx.ValueInfoProto(name=name) for name in results], constants
    )
    opsets = OPSETS | ({domain: opset} if opset else {})
    imports = [helper.make_opsetid(*entry) for entry in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=11).SerializeToString(), feeds


def start(model, threads=2):
    return braze.InferenceSession(model, braze.SessionOptions(intra_op_num_threads=threads))


def run(op, *inputs, **settings):
    model, feeds = build(op, inputs, **settings)
    return start(model).run(None, feeds)


def run_peer(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options).run(None, feeds)


def assert_close(got, wanted, tolerance=1e-5, message=""):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), message
    if wanted.dtype.kind in "biuO":
        np.testing.assert_array_equal(got, wanted, message)
    else:
        got, wanted = got.astype(np.float64), wanted.astype(np.float64)
        np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=message)


def check(op, *inputs, wanted=None, tolerance=1e-5, **settings):
    """Compares with `wanted`, one array or a list, or else with onnxruntime."""
    if wanted is None:
        wanted = run_peer(*build(op, inputs, **settings))
    wanted = wanted if isinstance(wanted, list) else [np.asarray(wanted)]
    for way in WAYS:
        got = run(op, *inputs, **settings | {"way": way, "outputs": len(wanted)})
        for pair in zip(got, wanted, strict=True):
            assert_close(*pair, tolerance, way)
