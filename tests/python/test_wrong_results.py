"""The ways in which optimising runtimes have given wrong answers, one kind to a section."""

import math

import numpy as np
import onnx.parser
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import model, normal, session, small_integers

import braze

INF, NAN = np.inf, np.nan
SPECIALS = np.array([0, -0.0, 1, -1.5, INF, -INF, NAN, 1e-45, 3e38, 16777217, 0.1], np.float32)
TYPES = {"float32": "float", "float64": "double"}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=["fed", "fed at open sizes", "constant"])
def evaluate(request):
    """Gives `y` of some nodes over arrays, which the kernels or else the constant folder read."""

    def declared(name, x):
        sizes = ["?" if "open" in request.param else str(size) for size in x.shape]
        kind = TYPES.get(x.dtype.name, x.dtype.name)
        return f"{kind}[{','.join(sizes)}] {name}" if sizes else f"{kind} {name}"

    def run(nodes, **arrays):
        arrays = {name: np.asarray(x) for name, x in arrays.items()}
        fed = {} if request.param == "constant" else {n: arrays.pop(n) for n in "xz" if n in arrays}
        inputs = ", ".join(declared(name, x) for name, x in fed.items())
        return session(f"({inputs}) => (y) {{ {nodes} }}", **arrays).run(None, fed)[0]

    return run


def assert_same_bits(got, wanted):
    assert_array_equal(got, wanted, strict=True)
    assert_array_equal(np.signbit(got[got == 0]), np.signbit(wanted[got == 0]))


# Floats are not real numbers.


@pytest.mark.parametrize(
    ("nodes", "formula"),
    [
        ("y = Mul(x, zero)", lambda x: x * 0),
        ("y = Add(x, zero)", lambda x: x + 0),
        ("y = Sub(zero, x)", lambda x: 0 - x),
        ("y = Div(zero, x)", lambda x: 0 / x),
        ("y = Sub(x, x)", lambda x: x - x),
        ("y = Div(x, x)", lambda x: x / x),
        ("y = Div(x, big)", lambda x: x / np.float32(3e7)),
        ("a = Add(x, big) y = Sub(a, big)", lambda x: x + np.float32(3e7) - np.float32(3e7)),
        ("a = Cast<to = 10>(x) y = Cast<to = 1>(a)", lambda x: x.astype("f2").astype("f4")),
        ("a = Equal(x, x) y = Cast<to = 1>(a)", lambda x: (~np.isnan(x)).astype("f4")),
        ("a = Less(x, zero) b = Not(a) y = Where(b, big, x)", lambda x: np.where(x < 0, x, 3e7)),
        ("y = Max(x, big)", lambda x: np.maximum(x, 3e7)),
        ("y = Min(big, x)", lambda x: np.minimum(x, 3e7)),
        ("y = Pow(x, half)", lambda x: np.where(np.isinf(x), INF, np.sqrt(x + 0))),
        ("y = Mod(x, big)", lambda x: x % np.float32(3e7)),
    ],
)
def test_special_floats(evaluate, nodes, formula):
    constants = {"zero": np.float32(0), "big": np.float32(3e7), "half": np.float32(0.5)}
    assert_same_bits(evaluate(nodes, x=SPECIALS, **constants), formula(SPECIALS))


def test_nan_survives_relu_pooling_and_reductions(evaluate):
    x = np.array([[[1, NAN, 3, -4]]], np.float32)
    assert_array_equal(evaluate("y = Relu(x)", x=x), [[[1, NAN, 3, 0]]])
    assert_array_equal(evaluate("y = MaxPool<kernel_shape = [2]>(x)", x=x), [[[NAN, NAN, 3]]])
    assert np.isnan(evaluate("y = ReduceMin(x)", x=x))
    assert evaluate("y = ArgMax<axis = 2>(x)", x=x) == 1


def test_a_transposed_convolution_spreads_infinity_only_under_its_kernel(evaluate):
    x = np.array([[[1, INF, 1]]], np.float32)
    y = evaluate("y = ConvTranspose<strides = [2]>(x, w)", x=x, w=np.ones((1, 1, 3), np.float32))
    assert_array_equal(y, [[[1, 1, INF, INF, INF, 1, 1]]])


# Nodes that differ a little are not the same node.


def test_constants_that_differ_in_the_sign_of_zero(evaluate):
    nodes = "a = Div(x, plus) b = Div(x, minus) y = Concat<axis = 0>(a, b)"
    y = evaluate(nodes, x=np.ones(1, np.float32), plus=np.float32(0), minus=np.float32(-0.0))
    assert_array_equal(y, [INF, -INF])


def test_nodes_that_differ_in_an_attribute(evaluate):
    x = small_integers(3, 3)
    nodes = """a = ReduceSum<keepdims = 0>(x, first) b = ReduceSum<keepdims = 0>(x, second)
               c = LeakyRelu<alpha = 2.0>(a) d = LeakyRelu<alpha = 3.0>(a)
               y = Concat<axis = 0>(b, c, d)"""
    a = x.sum(0) - 0
    wanted = np.concatenate([x.sum(1), np.where(a < 0, 2 * a, a), np.where(a < 0, 3 * a, a)])
    assert_array_equal(evaluate(nodes, x=x, first=[0], second=[1]), wanted)


def test_random_nodes_are_neither_merged_nor_folded():
    s = session("""() => (a, b) { a = RandomUniform<shape = [64]>()
                                  b = RandomUniform<shape = [64]>() }""")
    draws = [*s.run(None, {}), *s.run(None, {})]
    assert len({draw.tobytes() for draw in draws}) == 4


# A pattern is more than its operators' names.


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("perm", [[0, 2, 1], [0, 1, 2], [2, 1, 0]])
def test_what_only_looks_like_attention(evaluate, axis, perm):
    q, k = normal(2, 24, 24, 24)
    nodes = f"""t = Transpose<perm = {perm}>(z) s = MatMul(x, t) p = Softmax<axis = {axis}>(s)
                y = MatMul(p, z)"""
    weights = np.exp(q.astype(float) @ k.transpose(perm))
    wanted = weights / weights.sum(axis, keepdims=True) @ k
    assert_allclose(evaluate(nodes, x=q, z=k), wanted, atol=5e-5)


def test_what_only_looks_like_centring(evaluate):
    x = small_integers(4, 4)
    y = evaluate("m = ReduceMean<keepdims = 0>(x, last) y = Sub(x, m)", x=x, last=[1])
    assert_array_equal(y, x - x.mean(1))


def test_padding_with_ones_before_a_convolution(evaluate):
    x, w = small_integers(1, 1, 5), np.ones((1, 1, 3), np.float32)
    nodes = "p = Pad(x, pads, one) y = Conv<pads = [1, 0]>(p, w)"
    y = evaluate(nodes, x=x, w=w, pads=[0, 0, 1, 0, 0, 1], one=np.float32(1))
    assert_array_equal(y[0, 0], np.convolve([0, 1, *x[0, 0], 1], [1, 1, 1], "valid"))


@pytest.mark.parametrize(("allowzero", "shape"), [(0, (2, 0)), (1, (0, 0))])
def test_allowzero(evaluate, allowzero, shape):
    nodes = f"y = Reshape<allowzero = {allowzero}>(x, z)"
    assert evaluate(nodes, x=np.ones((2, 0), np.float32), z=[0, 0]).shape == shape


def test_a_computed_size_of_zero_copies_the_axis():
    s = session("(float[3, 2] x, float[n, 2] z) => (y) { shape = Shape(z) y = Reshape(x, shape) }")
    for n in 3, 0:
        assert s.run(None, {"x": normal(3, 2), "z": normal(n, 2)})[0].shape == (3, 2)


# Outputs and captures are uses too.


def test_values_inside_a_fusable_chain_are_still_there_for_other_uses():
    x, w = small_integers(20, 32), small_integers(32, 48)
    s = session(
        """(float[20, 32] x, bool c) => (product, y, z) {
        product = MatMul(x, w)  doubled = Add(product, product)  y = Relu(doubled)
        z = If(c) <then_branch = t () => (a) { a = Neg(doubled) },
                   else_branch = e () => (b) { b = Identity(y) }> }""",
        w=w,
    )
    wanted = [x @ w, np.maximum(2 * x @ w, 0), -2 * x @ w]
    assert_array_equal(s.run(None, {"x": x, "c": True}), wanted)


# Integers stay integers.


@pytest.mark.parametrize(
    ("nodes", "formula"),
    [
        ("y = Add(x, z)", lambda a, b: a + b),
        ("y = Div(x, z)", lambda a, b: abs(a) // abs(b) * (-1 if a * b < 0 else 1)),
        ("y = Mod(x, z)", lambda a, b: a % b),
        ("y = Max(x, z)", max),
        ("y = Clip(x, low)", lambda a, _: max(a, -(2**61) - 1)),
        ("a = Unsqueeze(x, last) y = ReduceMean<keepdims = 0>(a, last)", lambda a, _: a),
    ],
)
def test_large_integers(evaluate, nodes, formula):
    x, z = [2**62 + 1, -(2**62) - 3, 2**53 + 1, -7], [3, 7, -2, 2]
    y = evaluate(nodes, x=x, z=z, low=-(2**61) - 1, last=[1])
    assert y.tolist() == list(map(formula, x, z))


def test_integer_powers_are_exact(evaluate):
    y = evaluate("y = Pow(x, z)", x=[3, -3, -1, 1, 2, 0], z=[39, 39, 2**40 + 1, -5, -1, 64])
    assert y.tolist() == [3**39, -(3**39), -1, 1, 0, 0]


@pytest.mark.parametrize("step", [1, 2, -1, -3, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("end", [2**63 - 1, 2**31 - 1, -(2**63), -(2**63) + 1])
def test_slice_sentinels(evaluate, end, step):
    x = small_integers(7)
    y = evaluate(
        "y = Slice(x, start, z, axis, step)", x=x, start=[4], z=[end], axis=[0], step=[step]
    )
    assert y.tolist() == x.tolist()[4:end:step]


# Functions at their extremes.

MAGNITUDES = np.concatenate([np.geomspace(1e-30, 1e30, 240), np.linspace(0, 89, 357)])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("op", "formula"),
    [
        *[
            (op, getattr(np, op.lower()))
            for op in ["Exp", "Log", "Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh"]
        ],
        *[
            ("A" + op, getattr(np, "arc" + op))
            for op in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
        ],
        ("Erf", np.vectorize(math.erf)),
        ("Sigmoid", lambda x: np.exp(-np.logaddexp(0, -x))),
        ("Softplus", lambda x: np.logaddexp(0, x)),
        ("Elu", lambda x: np.where(x < 0, np.expm1(x), x)),
    ],
)
def test_relative_accuracy_everywhere(evaluate, op, formula, dtype):
    x = np.concatenate([MAGNITUDES, -MAGNITUDES, [1 - 1e-7, 1 + 1e-7, INF, -INF, NAN]]).astype(
        dtype
    )
    wanted = formula(x.astype(float)).astype(dtype)
    limits = np.finfo(dtype)
    assert_allclose(evaluate(f"y = {op}(x)", x=x), wanted, rtol=16 * limits.eps, atol=limits.tiny)


def test_variance_of_a_row_with_a_large_mean(evaluate):
    x = small_integers(3, 64)
    y = evaluate("y = LayerNormalization(x, one)", x=x + 50000, one=np.ones(64, np.float32))
    assert_allclose(y, (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True), atol=1e-5)


def test_softmax_of_masked_and_huge_scores(evaluate):
    lowest = np.finfo(np.float32).min
    x = np.array([[lowest, lowest], [1e30, 1e30], [-INF, 5], [-INF, -INF]], np.float32)
    assert_array_equal(
        evaluate("y = Softmax(x)", x=x), [[0.5, 0.5], [0.5, 0.5], [0, 1], [NAN, NAN]]
    )
    y = evaluate("y = ReduceLogSumExp<keepdims = 0>(x, last)", x=x, last=[1])
    assert_array_equal(y, np.array([lowest, 1e30, 5, -INF], np.float32))


def test_half_floats_are_summed_in_single_precision(evaluate):
    assert evaluate("y = ReduceSum(x)", x=np.ones(5000, np.float16)) == 5000


# Indices and empty axes.


@pytest.mark.parametrize("indices", [3, -4, [0, 3], [-4, 0], [2**40, 0]])
def test_an_index_out_of_range_is_never_clamped(evaluate, indices):
    with pytest.raises(braze.Error, match=r"Gather.*index -?\d+ is out of range \[-3, 2\]"):
        evaluate("y = Gather(x, z)", x=small_integers(3, 2), z=indices)


def test_an_index_into_an_empty_axis(evaluate):
    with pytest.raises(braze.Error, match=r"index .*out of range"):
        evaluate("y = Gather(x, z)", x=small_integers(0, 2), z=[0, 0])


@pytest.mark.parametrize(
    ("nodes", "wanted"),
    [
        ("y = ReduceSum(x, last)", [[0], [0]]),
        ("y = ReduceProd(x, last)", [[1], [1]]),
        ("y = ReduceMax(x, last)", [[-INF], [-INF]]),
        ("y = ReduceLogSumExp(x, last)", [[-INF], [-INF]]),
        ("y = Gemm<transB = 1>(x, x)", [[0, 0], [0, 0]]),
        ("y = Pad(x, pads)", [[0], [0]]),
        ("y = Softmax(x)", [[], []]),
        ("y = Concat<axis = -1>(x, x)", [[], []]),
    ],
)
def test_an_empty_axis(evaluate, nodes, wanted):
    y = evaluate(nodes, x=small_integers(2, 0), last=[-1], pads=[0, 1, 0, 0])
    assert_array_equal(y, np.array(wanted, np.float32), strict=True)


# A guess is not a fact.


def test_an_open_size_may_be_one_or_zero_on_any_run():
    s = session("(float[a, b] x, float[c, d] z) => (y) { y = Add(x, z) }")
    for shapes in [(2, 3), (2, 3)], [(1, 3), (2, 1)], [(0, 1), (1, 4)], [(2, 3), (2, 3)]:
        x, z = (small_integers(*shape) for shape in shapes)
        assert_array_equal(s.run(None, {"x": x, "z": z})[0], x + z, strict=True)
    with pytest.raises(braze.Error, match="cannot broadcast"):
        s.run(None, {"x": normal(2, 3), "z": normal(2, 4)})


def test_a_long_chain_of_broadcasts_that_broke_a_guess():
    chain = " ".join(f"v{i + 1} = Add(v{i}, {'xzw'[i % 3]})" for i in range(60))
    s = session(f"(float[a] x, float[b] z, float[c] w) => (v60) {{ v0 = Neg(z) {chain} }}")
    x, z, w = small_integers(1), small_integers(5), 2 * small_integers(1)
    assert_array_equal(s.run(None, {"x": x, "z": z, "w": w})[0], 20 * (x + z + w) - z)


def test_squeeze_without_axes_follows_each_runs_sizes():
    s = session("(float[a, b] x) => (y) { y = Squeeze(x) }")
    for shape in (2, 3), (1, 3), (1, 1), (4, 5):
        assert s.run(None, {"x": normal(*shape)})[0].shape == normal(*shape).squeeze().shape


def test_declared_shapes_may_be_wrong():
    stale = model("(float[-1, -1] x) => (float[1] y) <float[9, 9] a> { a = Neg(x) y = Abs(a) }")
    x = small_integers(3, 2)
    y = braze.InferenceSession(stale.SerializeToString()).run(None, {"x": x})[0]
    assert_array_equal(y, abs(x), strict=True)


def test_a_fed_axis_may_change():
    s = session("(float[2, 3] x, int64[1] axis) => (y) { y = ReduceSum(x, axis) }")
    x = small_integers(2, 3)
    for axis in 0, 1, -2:
        assert_array_equal(s.run(None, {"x": x, "axis": [axis]})[0], x.sum(axis, keepdims=True))


# An operator's meaning depends on the opset.


def at_opset(opset, nodes, x):
    text = f'<ir_version: 8, opset_import: ["" : {opset}]> g (float[] x) => (y) {{ {nodes} }}'
    compiled = braze.InferenceSession(onnx.parser.parse_model(text).SerializeToString())
    return compiled.run(None, {"x": x})[0]


@pytest.mark.parametrize(("opset", "share"), [(7, 1 / 8), (12, 1 / 8), (13, 1 / 4)])
def test_softmax_by_opset(opset, share):
    assert (at_opset(opset, "y = Softmax(x)", np.zeros((3, 2, 4), np.float32)) == share).all()


@pytest.mark.parametrize(
    ("nodes", "wanted"),
    [
        ("y = Clip<min = 1.0, max = 2.0>(x)", [[1, 1, 2, 2]]),
        ("y = Slice<starts = [1], ends = [-1], axes = [1]>(x)", [[1, 2]]),
        ("y = Pad<pads = [0, 1, 0, -2], value = 9.0>(x)", [[9, 0, 1]]),
        ("y = Squeeze<axes = [0]>(x)", [0, 1, 2, 3]),
        ("a, y = Split<axis = 1, split = [3, 1]>(x)", [[3]]),
        ("y = ReduceSum<axes = [0], keepdims = 0>(x)", [0, 1, 2, 3]),
    ],
)
def test_attributes_that_later_became_inputs(nodes, wanted):
    assert at_opset(7, nodes, np.arange(4, dtype=np.float32)[None]).tolist() == wanted


@pytest.mark.parametrize(("opset", "message"), [(6, r"Add \(opset 6\)"), (999, "opset 999")])
def test_an_unknown_opset_is_refused(opset, message):
    with pytest.raises(braze.Error, match=message):
        at_opset(opset, "y = Add(x, x)", normal(2))


def test_halves_are_rounded_by_a_cast_and_not_between_operators():
    graph = """(float16[n] x) => (float16[n] direct, float16[n] cast) {
        s = Add(x, big)  direct = Sub(s, big)
        w = Cast<to = 1>(s)  h = Cast<to = 10>(w)  cast = Sub(h, big) }"""
    x = np.array([0.25, 1.5], np.float16)
    direct, cast = session(graph, big=np.array(2048, np.float16)).run(None, {"x": x})
    assert direct.tolist() == [0.25, 1.5]
    assert cast.tolist() == [0, 2]


@pytest.mark.parametrize("columns", [2, 3, 6])
def test_weights_that_fit_in_halves_may_have_few_columns(columns):
    x, w = small_integers(9, 5000), small_integers(5000, columns)
    (y,) = session("(float[n, 5000] x) => (y) { y = MatMul(x, w) }", w=w).run(None, {"x": x})
    assert_array_equal(y, x @ w)


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_a_gather_from_short_rows(classes):
    x, at = normal(99, classes), np.random.default_rng(0).integers(0, classes, (99, 1))
    graph = (
        f"(float[n, {classes}] x, int64[n, 1] at) => (y) {{ y = GatherElements<axis = 1>(x, at) }}"
    )
    assert_array_equal(
        session(graph).run(None, {"x": x, "at": at})[0], np.take_along_axis(x, at, 1)
    )


def test_a_short_sum_inside_a_strided_tail():
    graph = """(float[5, 3] x, float[3] v) => (y) {
        total = ReduceSum(v)  first = Gather<axis = 1>(x, zero)  y = Mul(total, first) }"""
    x, v = normal(5, 3), np.float32([1, 2, 5])
    assert_array_equal(session(graph, zero=np.array(0)).run(None, {"x": x, "v": v})[0], 8 * x[:, 0])
