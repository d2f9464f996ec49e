"""Narrow dtypes, and quantized products."""

import ml_dtypes
import numpy as np
import pytest
from one_node import check, floats, integers, run, uniform
from onnx import TensorProto, helper
from support import normal

import braze

SMALL_FLOATS = [
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float4_e2m1fn",
]


def code_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_small_floats_agree_with_ml_dtypes(name):
    dtype = getattr(ml_dtypes, name)
    codes = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    check("Cast", codes, to=TensorProto.FLOAT, wanted=codes.astype(np.float32), tolerance=0)

    # f16 holds every number of these formats, and every tie between two.
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x = x[~np.isnan(x)]
    largest = float(ml_dtypes.finfo(dtype).max)
    for saturate, wanted in enumerate([x.astype(dtype), x.clip(-largest, largest).astype(dtype)]):
        (got,) = run("Cast", x, to=code_of(dtype), saturate=saturate)
        np.testing.assert_array_equal(got.view(np.uint8), wanted.view(np.uint8))


@pytest.mark.parametrize("name", ["int4", "uint4", "int2", "uint2"])
def test_small_integers_keep_their_low_bits(name):
    x = np.arange(-20, 20, dtype=np.int32)
    narrow = x.astype(getattr(ml_dtypes, name))
    check("Cast", x, to=code_of(narrow.dtype), opset=25, wanted=narrow, tolerance=0)
    check("Cast", narrow, to=TensorProto.INT32, opset=25, wanted=narrow.astype(np.int32))


def test_numbers_as_text():
    x = floats(0.1, -3, 1e-20, np.inf, -np.inf, np.nan)
    text = np.array(["0.1", "-3", "1e-20", "INF", "-INF", "NaN"], object)
    check("Cast", x, to=TensorProto.STRING, wanted=text)
    check("Cast", text, to=TensorProto.FLOAT, wanted=x, tolerance=0)
    whole = np.array([str(2**63 - 1), "+7", "100.5"], object)
    check("Cast", whole, to=TensorProto.INT64, wanted=np.array([2**63 - 1, 7, 100]))
    with pytest.raises(braze.Error, match='cannot read "7 up" as a number'):
        run("Cast", np.array(["7 up"], object), to=TensorProto.FLOAT)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16])
@pytest.mark.parametrize(("shape", "block"), [((), 0), ((7,), 0), ((3, 2, 5), 4)])
def test_quantize_and_back(dtype, shape, block):
    scale, zero = uniform(0.005, 0.1, *shape), integers(0, 9, *shape, dtype=dtype)
    check("QuantizeLinear", normal(3, 7, 5), scale, zero, block_size=block)
    check("DequantizeLinear", integers(0, 120, 3, 7, 5, dtype=dtype), scale, zero, block_size=block)


def test_integer_products_do_not_saturate():
    a, b = np.full((3, 300), 255, np.uint8), integers(-128, 128, 300, 19, dtype=np.int8)
    rows, columns = np.uint8([0, 1, 200]), integers(-9, 9, 19, dtype=np.int8)
    wanted = (a - rows[:, None].astype(np.int32)) @ (b - columns.astype(np.int32))
    check("MatMulInteger", a, b, rows, columns, wanted=wanted)


def test_quantized_convolutions():
    x, w = integers(0, 256, 2, 4, 7, 6, dtype=np.uint8), integers(0, 16, 6, 2, 3, 2, dtype=np.uint8)
    settings = {"group": 2, "pads": [1, 0, 1, 1], "strides": [2, 1]}
    check("ConvInteger", x, w, np.uint8(100), np.uint8(7), **settings)
    weights = w, uniform(0.01, 0.02, 6), np.full(6, 7, np.uint8)
    result = np.float32(0.3), np.uint8(128), integers(-99, 99, 6, dtype=np.int32)
    check("QLinearConv", x, np.float32(0.1), np.uint8(100), *weights, *result, **settings)
