"""What goes into `run` and what comes out."""

import ctypes
import gc
import types

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from support import session, small_integers

import braze

X = small_integers(3, 5)


def assert_same(got, wanted):
    assert_array_equal(got, wanted, strict=True)


@pytest.fixture(scope="module")
def double():
    return session("(float[rows, 5] x) => (float[rows, 5] y) { y = Add(x, x) }")


def unaligned(x):
    result = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), offset=1)
    result[...] = x
    assert not result.flags.aligned
    return result


@pytest.mark.parametrize(
    "x",
    [
        pytest.param(np.asfortranarray(X), id="fortran"),
        pytest.param(X[::-1, ::-1], id="reversed"),
        pytest.param(X[::2], id="strided"),
        pytest.param(np.broadcast_to(X[0], (4, 5)), id="broadcast"),
        pytest.param(np.frombuffer(X.tobytes(), np.float32).reshape(3, 5), id="read-only"),
        pytest.param(X.astype(">f4"), id="big-endian"),
        pytest.param(unaligned(X), id="unaligned"),
        pytest.param(X[:0], id="empty"),
        pytest.param(X.tolist(), id="list"),
        pytest.param(X.astype(int).tolist(), id="list-of-int"),
        pytest.param(tuple(X), id="tuple-of-rows"),
    ],
)
def test_odd_arrays_give_the_same_result_and_are_untouched(double, x):
    clean = np.array(x, np.float32, order="C")
    assert_same(double.run(None, {"x": x})[0], 2 * clean)
    assert_array_equal(x, clean)


def test_dlpack(double):
    class Tensor:
        __dlpack__, __dlpack_device__ = X[::-1].__dlpack__, X.__dlpack_device__

    assert_same(double.run(None, {"x": Tensor()})[0], 2 * X[::-1])


def test_dlpack_of_bfloat16():
    class Tensor:
        """NumPy exports only its own dtypes, so this relabels a tensor of uint16."""

        def __dlpack__(self, **_):
            capsule = X.astype(ml_dtypes.bfloat16).view(np.uint16).__dlpack__()
            signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            dtype_code_offset, bfloat = 20, 4
            ctypes.c_uint8.from_address(pointer + dtype_code_offset).value = bfloat
            return capsule

    widen = session("(bfloat16[3, 5] x) => (float[3, 5] y) { y = Cast<to = 1>(x) }")
    assert_same(widen.run(None, {"x": Tensor()})[0], X)


def test_feeds_may_be_any_mapping(double):
    assert_same(double.run(("y",), types.MappingProxyType({"x": X}))[0], 2 * X)
    assert_same(double.run(output_names=[], input_feed={"x": X})[0], 2 * X)


@pytest.mark.parametrize("x", [2**60 + 1, np.int64(2**60 + 1), np.array(2**60 + 1, np.longlong)])
def test_scalars(x):
    negate = session("(int64 x) => (int64 y) { y = Neg(x) }")
    assert_same(negate.run(None, {"x": x})[0], np.array(-(2**60) - 1))


@pytest.mark.parametrize(
    "dtype",
    [
        *[np.bool_, np.int8, np.uint16, np.int32, np.uint64, np.float16, np.float64],
        *[ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn, ml_dtypes.int4],
    ],
)
def test_dtypes_pass_through(dtype):
    name = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
    flip = session(f"({name.lower()}[3, 5] x) => ({name.lower()}[5, 3] y) {{ y = Transpose(x) }}")
    x = X.astype(np.int8).astype(dtype)
    assert_same(flip.run(None, {"x": x})[0], x.T)


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"x": X.astype(np.float64)}, r'"x": expected float32\[rows, 5\], got float64\[3, 5\]'),
        ({"x": X[0]}, r'"x": expected float32\[rows, 5\], got float32\[5\]: the rank'),
        ({"x": X.T}, r'"x": expected float32\[rows, 5\], got float32\[5, 3\]: axis 1'),
        ({}, r'"x" is missing: expected float32\[rows, 5\]'),
        ({"x": None}, r'"x" is missing'),
        ({"x": X, "z{}": X}, r'no input "z\{\}": it takes \["x"\]'),
        ({"x": X.astype(np.complex64)}, r'"x": expected tensor\(float\).*complex64'),
        ({"x": [[1, 2], [3]]}, r'"x": expected tensor\(float\).*inhomogeneous'),
        ({"x": object()}, r'"x": expected tensor\(float\).*object'),
        ({"x": "text"}, r'"x": expected tensor\(float\), but got strings'),
        ({"x": {1: 2.0}}, r'"x": expected tensor\(float\), got a map'),
        ({0: X}, "must be a str, not 0"),
    ],
)
def test_a_bad_feed_is_explained(double, feeds, message):
    with pytest.raises(braze.Error, match=message):
        double.run(None, feeds)


@pytest.mark.parametrize(("x", "message"), [([1.5], "got float64"), ([300], "300"), ([-1], "-1")])
def test_a_list_is_never_rounded_or_wrapped(x, message):
    with pytest.raises(braze.Error, match=message):
        session("(uint8[n] x) => (uint8[n] y) { y = Add(x, x) }").run(None, {"x": x})


def test_an_unknown_output_is_explained(double):
    with pytest.raises(braze.Error, match="nowhere"):
        double.run(["nowhere"], {"x": X})
    with pytest.raises(braze.Error, match="must be a list"):
        double.run("y", {"x": X})


def test_each_output_is_an_array_of_its_own():
    graph = """(float[3, 5] x) => (float[3, 5] x, float[3, 5] a, float[3, 5] b, float[3, 5] w) {
        a = Neg(x)
        b = Neg(x)
    }"""
    echo, x = session(graph, w=X + 1), X.copy()
    wanted = [X, -X, -X, X + 1, -X]
    outputs = echo.run(["x", "a", "b", "w", "a"], {"x": x})
    for output in echo.run(None, {"x": x + 7}):
        output[...] = 99
    assert_same(echo.run(["w"], {"x": x})[0], X + 1)
    del echo
    gc.collect()
    for output, right in zip(outputs, wanted, strict=True):
        assert_same(output, right)
        output[...] = 99
    assert_same(x, X)


def test_an_initializer_is_a_default_for_one_run():
    add = session("(float[3, 5] x, float[5] b) => (float[3, 5] y) { y = Add(x, b) }", b=X[0])
    assert [port.name for port in add.get_inputs()] == ["x"]
    assert [port.name for port in add.get_overridable_initializers()] == ["b"]
    for bias in [None, X[1], None, X[2]]:
        feeds = {"x": X} if bias is None else {"x": X, "b": bias}
        assert_same(add.run(None, feeds)[0], X + feeds.get("b", X[0]))
    assert add.compilations == 2


def test_any_value_can_be_asked_for():
    chain = session("(float[3, 5] x) => (float[3, 5] z) { y = Neg(x)\n z = Relu(y) }")
    z, y, x = chain.run(["z", "y", "x"], {"x": X})
    assert_same(z, np.maximum(-X, 0))
    assert_same(y, -X)
    assert_same(x, X)


@pytest.mark.parametrize(
    "convert", [list, np.array, lambda x: np.array(x, object), lambda x: [s.encode() for s in x]]
)
def test_strings(convert):
    twice = session("(string[n] x) => (string[m] y) { y = Concat<axis = 0>(x, x) }")
    words = ["", "naïve", "日本語"]
    assert_same(twice.run(None, {"x": convert(words)})[0], np.array(words * 2, object))


def test_sequences():
    graph = "(seq(float[n]) s, float[m] x) => (seq(float[k]) t) { t = SequenceInsert(s, x) }"
    append = session(graph)
    for rows in [[X[0], X[1, :2]], [], [[1, 2]]]:
        (longer,) = append.run(None, {"s": rows, "x": X[2]})
        assert [row.tolist() for row in longer] == [list(row) for row in [*rows, X[2]]]
    with pytest.raises(braze.Error, match=r'"s": expected float32\[n\], got int64\[1\]'):
        append.run(None, {"s": [X[0], np.array([1])], "x": X[2]})


def test_optionals():
    graph = """(optional(float[5]) x) => (bool has, optional(float[5]) y) {
        has = OptionalHasElement(x)
        y = Identity(x)
    }"""
    probe = session(graph)
    assert probe.run(None, {}) == probe.run(None, {"x": None}) == [False, None]
    has, y = probe.run(None, {"x": X[0]})
    assert has
    assert_same(y, X[0])


def test_zip_map_gives_dictionaries():
    graph = """(float[n, 2] x) => (seq(map(string, float)) y) {
        y = ai.onnx.ml.ZipMap<classlabels_strings = ["no", "yes"]>(x)
    }"""
    (odds,) = session(graph).run(None, {"x": [[0.25, 0.75], [1, 0]]})
    assert odds == [{"no": 0.25, "yes": 0.75}, {"no": 1, "yes": 0}]


def test_a_dictionary_is_a_map():
    graph = """(map(string, float) x) => (float[1, 3] y) {
        y = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a", "b", "c"]>(x)
    }"""
    assert session(graph).run(None, {"x": {"c": 2, "a": 0.5}})[0].tolist() == [[0.5, 0, 2]]
