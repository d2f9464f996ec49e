"""Products on codes, and the quantized operators of com.microsoft."""

import os
import random
import subprocess

import ml_dtypes
import numpy as np
import pytest
from one_node import assert_close, build, check, integers, run, run_peer, start, uniform
from onnx.reference import ReferenceEvaluator
from support import COMMAND, model, normal, saved, session

BYTES = [np.uint8, np.int8]


def codes(dtype, *shape):
    return integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, *shape, dtype=dtype)


def weights(*shape):
    """Of 7 bits, since onnxruntime's sums saturate with more on some CPUs."""
    return integers(-63, 64, *shape, dtype=np.int8)


def packed(numbers, bits):
    spare = -numbers.shape[-1] % (8 // bits)
    fields = np.pad(numbers, [(0, 0), (0, spare)]).reshape(len(numbers), -1, 8 // bits)
    return (fields << np.arange(0, 8, bits)).sum(-1).astype(np.uint8)


def kernels(path):
    command = [COMMAND, "explain", path, "--after", "steps"]
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("left", BYTES)
@pytest.mark.parametrize("right", BYTES)
@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 131, 50), (29, 4100, 33), (7, 1, 4200)])
def test_integer_products_are_exact(left, right, rows, depth, columns):
    a, b = codes(left, 2, rows, depth), codes(right, depth, columns)
    a[0], b[:, 0], b[:, 1] = np.iinfo(left).max, np.iinfo(right).max, np.iinfo(right).min
    check("MatMulInteger", a, b, wanted=a.astype(np.int32) @ b.astype(np.int32))
    a_zero, b_zero = codes(left), codes(right, columns)
    wanted = (a.astype(np.int32) - a_zero) @ (b.astype(np.int32) - b_zero)
    check("MatMulInteger", a, b, a_zero, b_zero, wanted=wanted)


def test_one_row_by_few_words():
    a, b = codes(np.uint8, 130), codes(np.uint8, 130, 50)
    check("MatMulInteger", a, b, wanted=a.astype(np.int32) @ b.astype(np.int32))


@pytest.mark.parametrize(("channels", "group"), [(3, 1), (22, 1), (42, 2), (16, 16)])
@pytest.mark.parametrize("kernel", [(1, 1), (5, 3)])
def test_integer_convolutions_are_exact(channels, group, kernel):
    x, w = codes(np.uint8, 2, channels, 11, 9), codes(np.uint8, 224, channels // group, *kernel)
    settings = {"group": group, "pads": [2, 0, 1, 1], "strides": [2, 1]}
    (wanted,) = run_peer(*build("Conv", [x - np.float32(100), w - np.float32(131)], **settings))
    zeros = np.uint8(100), np.uint8(131)
    check("ConvInteger", x, w, *zeros, wanted=wanted.astype(np.int32), **settings)


@pytest.mark.parametrize("dtype", BYTES)
def test_dequantized_operands_make_an_integer_product(tmp_path, dtype):
    graph = """(float[N,24,9,7] x) => (float[N,40,9,7] y) {
        q = QuantizeLinear(x, step, zero)
        a = DequantizeLinear(q, step, zero)
        b = DequantizeLinear<axis=0>(w, steps)
        y = Conv<pads=[1,1,1,1]>(a, b) }"""
    given = {"step": np.float32(0.03), "zero": dtype(9), "steps": uniform(0.001, 0.002, 40)}
    path = saved(tmp_path / "m.onnx", graph, w=codes(np.int8, 40, 24, 3, 3), **given)
    feeds = {"x": normal(2, 24, 9, 7)}
    assert_close(start(path).run(None, feeds)[0], run_peer(path, feeds)[0])
    assert "8-bit" in kernels(path)


@pytest.mark.parametrize("fed", ["a", "b", "ab", "st", "as", "bs", "at"])
def test_any_operands_may_be_fed(fed):
    given = {"a": codes(np.uint8, 70, 90), "b": codes(np.int8, 90, 60)}
    given |= {"s": np.array(0.5, np.float32), "t": np.array(0.25, np.float32)}
    types = {"a": "uint8[70,90]", "b": "int8[90,60]", "s": "float", "t": "float"}
    graph = f"""({", ".join(f"{types[name]} {name}" for name in fed)}) => (float[70,60] y) {{
        p = DequantizeLinear(a, s)
        q = DequantizeLinear(b, t)
        y = MatMul(p, q) }}"""
    feeds = {name: given.pop(name) for name in fed}
    (got,) = session(graph, **given).run(None, feeds)
    both = given | feeds
    assert_close(got, (both["a"].astype(int) @ both["b"] / 8).astype(np.float32), 0)


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("level", [0, 4])
@pytest.mark.parametrize(
    ("rows", "depth", "block", "zeros"),
    [(1, 256, 32, None), (11, 200, 16, "codes"), (3, 9000, 128, "codes"), (14, 192, 64, "floats")],
)
def test_block_quantized_products(bits, level, rows, depth, block, zeros):
    columns, blocks = 43, -(-depth // block)
    w = integers(0, 2**bits, columns, blocks * block)
    scales = uniform(-1, 1, columns, blocks) / 2**bits
    zero = integers(0, 2**bits, columns, blocks) if zeros else np.full(scales.shape, 2**bits // 2)
    zero = zero + np.float32(0.25) if zeros == "floats" else zero
    given = packed(zero, bits) if zeros == "codes" else zero.astype(np.float32) if zeros else None
    a, bias = normal(2, rows, depth) / np.float32(depth**0.5), normal(columns)
    a[0, 0, :block] = 0

    x = np.pad(a, [(0, 0), (0, 0), (0, blocks * block - depth)]).reshape(2, rows, blocks, block)
    if level == 4:
        largest = abs(x).max(-1, keepdims=True).clip(1e-30)
        x = np.round(x * (127 / largest)) * (largest / 127)
    numbers = (w.reshape(columns, blocks, block) - zero[..., None]) * scales[..., None]
    wanted = (np.einsum("brkj,nkj->brn", x, numbers) + bias).astype(np.float32)
    inputs = a, packed(w, bits).reshape(columns, blocks, -1), scales, given, None, bias
    settings = {"K": depth, "N": columns, "bits": bits, "block_size": block}
    check("com.microsoft.MatMulNBits", *inputs, accuracy_level=level, wanted=wanted, **settings)


def test_block_quantized_products_agree_with_onnxruntime():
    inputs = normal(5, 128), codes(np.uint8, 70, 4, 16), uniform(0, 0.02, 280), codes(np.uint8, 140)
    check("com.microsoft.MatMulNBits", *inputs, K=128, N=70, block_size=32)


def test_terms_that_name_their_blocks():
    a, w, scales = normal(5, 128), integers(0, 16, 70, 128), uniform(0, 0.02, 70, 4)
    owners = integers(0, 4, 128, dtype=np.int32)
    wanted = (a @ ((w - 8) * scales[:, owners]).T).astype(np.float32)
    inputs = a, packed(w, 4).reshape(70, 4, 16), scales, None, owners
    check("com.microsoft.MatMulNBits", *inputs, K=128, N=70, block_size=32, wanted=wanted)


@pytest.mark.parametrize(("dtype", "bits"), [(ml_dtypes.int4, 4), (np.int8, 8)])
@pytest.mark.parametrize("block", [0, 32])
def test_dequantized_weights_stay_codes(tmp_path, dtype, bits, block):
    w = integers(-(2**bits) // 2, 2**bits // 2, 96, 50)
    steps = uniform(0.01, 0.02, 3, 50) if block else uniform(0.01, 0.02, 50)
    graph = f"""(float[N,96] x) => (float[N,50] y) {{
        b = DequantizeLinear<axis={0 if block else 1}, block_size={block}>(w, steps)
        y = MatMul(x, b) }}"""
    path = saved(tmp_path / "m.onnx", graph, w=w.astype(dtype), steps=steps)
    x = normal(9, 96)
    x[3, 7] = np.inf
    with np.errstate(invalid="ignore"):
        wanted = x @ (w * (steps.repeat(32, 0) if block else steps))
    assert_close(start(path).run(None, {"x": x})[0], wanted.astype(np.float32))
    assert f"{bits}-bit" in kernels(path)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("last", [0, 1e-7, 1 + 2**-20, 1e5])
def test_weights_keep_every_bit(dtype, last):
    w = normal(130, 70).astype(dtype).astype(np.float32)
    w[-1, -1] = last
    graph = model("(float[130,130] x) => (float[130,70] y) { y = MatMul(x, w) }", w=w)
    (got,) = start(graph.SerializeToString()).run(None, {"x": np.eye(130, dtype=np.float32)})
    np.testing.assert_allclose(got[-1], w[-1], rtol=4e-7, atol=0)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_gathering_packed_rows(bits, has_zeros):
    zeros = packed(integers(0, 2**bits, 50, 3), bits) if has_zeros else None
    inputs = codes(np.uint8, 50, 12 * bits), integers(-50, 50, 2, 5), normal(50, 3), zeros
    check("com.microsoft.GatherBlockQuantized", *inputs, block_size=32, bits=bits)


@pytest.mark.parametrize(("gathered", "blocked"), [(0, 1), (1, 0), (1, 1), (0, 2)])
def test_gathering_small_integers(gathered, blocked):
    data, at = integers(-8, 8, 20, 40, 18), integers(-20, 20, 2, 3)
    shape = [-(-n // 16) if axis == blocked else n for axis, n in enumerate(data.shape)]
    scales, zeros = normal(*shape), integers(-8, 8, *shape)
    each = [x.repeat(16, blocked)[:20, :40, :18] for x in (zeros, scales)]
    wanted = ((data - each[0]) * each[1]).take(at, gathered).astype(np.float32)
    inputs = data.astype(ml_dtypes.int4), at, scales, zeros.astype(ml_dtypes.int4)
    axes = {"gather_axis": gathered, "quantize_axis": blocked}
    check("com.microsoft.GatherBlockQuantized", *inputs, block_size=16, wanted=wanted, **axes)


def test_products_with_float_results():
    a, b, scales, bias = codes(np.uint8, 6, 90), weights(90, 50), uniform(0, 0.01, 50), normal(50)
    step, zero, zeros = np.float32(0.01), np.uint8(90), integers(-3, 4, 50, dtype=np.int8)
    check("com.microsoft.MatMulIntegerToFloat", a, b, step, scales, zero, zeros, bias)
    check("com.microsoft.DynamicQuantizeMatMul", normal(2, 3, 90), b, scales, zeros, bias)
    offsets = integers(-999, 999, 50, dtype=np.int32)
    check("com.microsoft.QGemm", a, step, zero, b.T, scales, zeros, offsets, transB=1, alpha=0.5)
    inputs = a.reshape(2, 3, 90), weights(90, 48), normal(48), step, step / 9, None, zero
    check("com.microsoft.QAttention", *inputs, num_heads=2)


def test_quantized_lstm_weights():
    x, w, r = normal(5, 2, 9), weights(2, 9, 28), weights(2, 7, 28)
    scales, zeros = uniform(0.005, 0.01, 2, 28), np.zeros((2, 28), np.int8)
    floats = [(codes * scales[:, None]).transpose(0, 2, 1) for codes in (w, r)]
    settings = {"hidden_size": 7, "direction": "bidirectional", "outputs": 3}
    wanted = run_peer(*build("LSTM", [x, *floats, normal(2, 56)], **settings))
    inputs = x, w, r, normal(2, 56), None, None, None, None, scales, zeros, scales, zeros
    check("com.microsoft.DynamicQuantizeLSTM", *inputs, wanted=wanted, **settings)


@pytest.mark.parametrize("dtype", BYTES)
def test_operators_from_codes_to_codes(dtype):
    x = codes(dtype, 2, 5, 6, 4), np.float32(0.031), dtype(40)
    other = codes(dtype, 2, 5, 6, 4)[::-1], np.float32(0.017), dtype(7)
    y, odds = (np.float32(0.043), dtype(11)), (np.float32(1 / 256), dtype(np.iinfo(dtype).min))
    for op, inputs, settings in [
        ("QLinearAdd", x + other + y, {}),
        ("QLinearMul", x + other + y, {}),
        ("QLinearSigmoid", x + odds, {}),
        ("QLinearLeakyRelu", x + y, {"alpha": 0.2}),
        ("QLinearAveragePool", x + y, {"kernel_shape": [3, 2], "channels_last": 1}),
        ("QLinearGlobalAveragePool", x + y, {"channels_last": 0}),
        ("QLinearConcat", y + x + other, {"axis": 2}),
        ("QLinearWhere", (normal(2, 5, 6, 4) > 0, *x, *other, *y), {}),
    ]:
        (wanted,) = run_peer(*build(f"com.microsoft.{op}", inputs, **settings))
        (got,) = run(f"com.microsoft.{op}", *inputs, **settings)
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), op
        # A tie may round either way.
        assert abs(got.astype(int) - wanted).max() <= 1 and (got != wanted).mean() < 0.02, op


@pytest.mark.parametrize("seed", range(int(os.environ.get("BRAZE_RANDOM_GRAPHS", 24))))
def test_random_integer_products(seed):
    choose = random.Random(seed).choice
    left, right = choose(BYTES), choose(BYTES)
    if choose([False, True]):
        op, groups, axes = "Conv", choose([1, 1, 3]), choose([1, 2, 2, 3])
        channels, filters = choose([1, 2, 5, 32]), choose([1, 3, 16, 41])
        a = codes(left, choose([1, 2]), groups * channels, *(choose([5, 8]) for _ in range(axes)))
        b = codes(right, groups * filters, channels, *(choose([1, 2, 3]) for _ in range(axes)))
        settings = {
            name: [choose([1, 2]) for _ in range(axes)] for name in ["strides", "dilations"]
        }
        settings |= {"group": groups, "pads": [choose([0, 1, 3]) for _ in range(2 * axes)]}
    else:
        op, settings, depth = "MatMul", {}, choose([0, 1, 2, 7, 64, 130])
        a = codes(left, *choose([(), (1,), (0,), (13,), (3, 5), (2, 1, 7)]), depth)
        b = codes(right, *choose([(), (), (3,)]), depth, choose([1, 2, 9, 50, 700]))
    zeros = [dtype(choose([0, 0, 5, 120])) for dtype in (left, right)]
    wide = [x.astype(np.float64) - zero for x, zero in zip((a, b), zeros, strict=True)]
    model, feeds = build(op, wide, **settings)
    (wanted,) = ReferenceEvaluator(model).run(None, feeds)
    check(f"{op}Integer", a, b, *zeros, wanted=wanted.astype(np.int32), **settings)
