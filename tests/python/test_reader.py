"""The encodings that ONNX files use, and files that are not what they should be."""

import contextlib
import random

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import helper, numpy_helper
from support import model, small_integers

import braze

DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
]
NARROW = [
    "bfloat16",
    "float8_e4m3fn",
    "float8_e5m2",
    "float4_e2m1fn",
    "int4",
    "uint4",
    "int2",
    "uint2",
]


def outputs_of(proto, **feeds):
    return braze.InferenceSession(proto.SerializeToString()).run(None, feeds)


def holding(tensor):
    proto = model("() => (y) { y = Identity(w) }")
    is_sparse = isinstance(tensor, onnx.SparseTensorProto)
    (proto.graph.sparse_initializer if is_sparse else proto.graph.initializer).append(tensor)
    return proto


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", DTYPES + [getattr(ml_dtypes, name) for name in NARROW])
def test_every_encoding(dtype, raw):
    w = np.array([[1, -2, 0, -1, 1]]).astype(dtype)
    typed = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(w.dtype), w.shape, w)
    [y] = outputs_of(holding(numpy_helper.from_array(w, "w") if raw else typed))
    assert_array_equal(y, w, strict=True)


def sparse(indices):
    values = numpy_helper.from_array(np.float32([7, 8]), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [2, 3])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_initializer(indices):
    assert outputs_of(holding(sparse(indices)))[0].tolist() == [[0, 7, 0], [0, 0, 8]]


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (sparse([1, 6]), "index 6 is outside"),
        (sparse([1]), "do not fit"),
        (onnx.TensorProto(name="w", data_type=1, dims=[3], float_data=[1]), '"w": it has 4 bytes'),
        (onnx.TensorProto(name="w", data_type=1, dims=[-1]), "negative size"),
        (onnx.TensorProto(name="w", data_type=1, dims=[2**40, 2**40]), "more than 2.48 elements"),
        (onnx.TensorProto(name="w", data_type=14, dims=[0]), "complex"),
    ],
)
def test_a_bad_tensor_is_explained(tensor, message):
    with pytest.raises(braze.Error, match=message):
        outputs_of(holding(tensor))


def test_external_data_past_four_gigabytes(tmp_path):
    w, offset = small_integers(5), 5 * 2**30 + 1
    with (tmp_path / "weights").open("wb") as file:
        file.seek(offset)
        file.write(w.tobytes())
    tensor = numpy_helper.from_array(w, "w")
    onnx.external_data_helper.set_external_data(tensor, "weights", offset, w.nbytes)
    tensor.ClearField("raw_data")
    (tmp_path / "m.onnx").write_bytes(holding(tensor).SerializeToString())
    assert_array_equal(braze.InferenceSession(tmp_path / "m.onnx").run(None, {})[0], w)


def test_nodes_may_come_in_any_order():
    proto = model("""(float x, bool c) => (y) {
        y = If(c) <then_branch = t () => (p) { p = Neg(q) q = Mul(b, b) },
                   else_branch = e () => (r) { r = Neg(x) }>
        b = Add(a, x)  a = Add(x, x) }""")
    assert outputs_of(proto, x=np.float32(1), c=True) == [-9]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("a = Neg(y) y = Neg(a)", "depends on its own output"),
        ("y = Neg(x) y = Abs(x)", '"y" is defined twice'),
        ("[minus] y = Neg(z)", 'Neg "minus": .* no value named "z"'),
        ("a = Neg(x)", 'no value named "y"'),
        ("y = Add(x)", "input 1 is missing"),
        ("y, z = Neg(x)", "1 outputs, not 2"),
        ("y = Concat<axis = 1.5>(x)", '"axis" has the wrong type'),
        ("y = Softmax<axis = 2>(x)", "axis 2 is out of range"),
        ("y = MatMul(x, x)", "columns .* rows differ: 3 and 2"),
        ("a = Cast<to = 7>(x) y = Add(x, a)", r"f32\[2,3\] and i64\[2,3\] differ in dtype"),
        ("a = Transpose(x) y = Add(x, a)", "cannot broadcast the shapes"),
    ],
)
def test_a_bad_graph_is_explained(nodes, message):
    with pytest.raises(braze.Error, match=message):
        outputs_of(model(f"(float[2, 3] x) => (y) {{ {nodes} }}"))


def test_nesting_has_a_limit():
    def field(number, payload):
        size = len(payload)
        return (
            bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + payload
        )

    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(6, graph)))
    with pytest.raises(braze.Error, match="nested more than 64 deep"):
        braze.InferenceSession(b"\x08\x08" + field(7, graph))


def test_a_damaged_file_loads_or_is_refused():
    intact = model(
        """(float[n, 2, 5] x) => (y) <int64[2] shape = {0, -1}, int64 trips = {2}> {
        a = Conv<strides = [2], pads = [1, 1]>(x, w)  b = MaxPool<kernel_shape = [2]>(a)
        c = Reshape(b, shape)
        y = Loop(trips, "", c) <body = g (i, go, v) => (go, u) { u = Softmax<axis = 1>(v) }> }""",
        w=small_integers(1, 2, 3),
    ).SerializeToString()
    draw = random.Random(0)
    for _ in range(400):
        damaged = bytearray(intact)
        damaged[draw.randrange(len(intact))] = draw.choice([0, 1, 2, 255, draw.randrange(256)])
        with contextlib.suppress(braze.Error):
            try:
                braze.InferenceSession(bytes(damaged)).run(None, {"x": small_integers(1, 2, 5)})
            except braze.InternalError as error:
                pytest.fail(f"{error} for {bytes(damaged)}")
