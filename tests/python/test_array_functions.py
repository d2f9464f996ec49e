"""Array functions against NumPy: lazily, compiled, and compiled again for other sizes."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from support import normal

import braze as bz

SPECIALS = np.array([0, -0.0, 1, -1, 0.5, -2.5, 8, 1e-30, 1e30, np.inf, -np.inf, np.nan], "f")
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def assert_like(got, wanted, tolerance=2e-5):
    if isinstance(wanted, tuple | list):
        for pair in zip(got, wanted, strict=True):
            assert_like(*pair, tolerance)
        return
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind in "biu":
        assert_array_equal(np.asarray(got), wanted)
    else:
        assert_allclose(np.asarray(got, "f8"), wanted.astype("f8"), tolerance, tolerance)


UNARY = """abs acos acosh asin asinh atan atanh ceil cos cosh exp expm1 floor isfinite isinf isnan
    log log10 log1p log2 logical_not negative positive reciprocal round sign signbit sin sinh sqrt
    square tan tanh trunc"""
BINARY = """add atan2 copysign divide equal floor_divide greater greater_equal hypot less less_equal
    logaddexp logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal pow
    remainder subtract"""
ON_INTEGERS = """bitwise_and bitwise_or bitwise_xor floor_divide remainder maximum subtract"""


@pytest.mark.parametrize("dtype", [bz.float32, bz.float64])
@pytest.mark.parametrize("name", UNARY.split() + BINARY.split())
def test_elementwise(name, dtype):
    x = np.concatenate([SPECIALS, normal(20)]).astype(dtype)
    operands = [x] if name in UNARY.split() else [x, x[:, None]]
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(*operands)
    for function in getattr(bz, name), bz.compile(getattr(bz, name)):
        assert_like(function(*operands), wanted, 0 if name == "nextafter" else 2e-5)


@pytest.mark.parametrize("name", ON_INTEGERS.split())
def test_integers(name):
    a, b = np.arange(-9, 10, dtype="i4"), np.array([[-4], [-1], [3], [7]], "i2")
    assert_like(getattr(bz, name)(a, b), getattr(np, name)(a, b))


def test_logarithms_of_powers_are_exact():
    assert bz.compile(bz.log2)(2 ** np.arange(-20, 40, dtype="f")).tolist() == [*range(-20, 40)]
    assert bz.log10(bz.array([1.0, 10, 1000, 1e6])).tolist() == [0, 1, 3, 6]


# Each is a function of a namespace, and of an array [n, 4, m].
PROGRAMS = """
    xp.sum(x, axis=(0, -1), keepdims=True), xp.prod(x, axis=1), xp.max(x), xp.min(x, axis=0)
    xp.mean(x, axis=-1), xp.var(x, axis=0, correction=1), xp.std(x), x.sum(1), x.max()
    xp.all(x > -1, axis=1), xp.any(x > 2), xp.count_nonzero(x > 0, axis=0), xp.sum(x > 0)
    xp.argmax(x, axis=2), xp.argmin(x, axis=0, keepdims=True), xp.argmax(x, keepdims=True)
    xp.cumulative_sum(x, axis=0, include_initial=True), xp.cumulative_prod(x, axis=1), xp.cumsum(x)
    xp.diff(x, axis=0, n=2), xp.diff(x, prepend=x[..., :1]), xp.clip(x, -1, x[0]), xp.clip(x, max=0)
    xp.sort(x, axis=0), xp.argsort(xp.round(x), axis=-1, stable=True)
    xp.partition(x, 1, axis=1)[:, 1]
    xp.searchsorted(xp.sort(xp.round(x[:, 0, 0])), xp.round(x), side="right")
    xp.searchsorted(xp.sort(xp.round(x[0, 0])), xp.round(x[1]))
    xp.reshape(x, (-1, x.shape[2], 2)), x.reshape(x.shape[0] * 2, -1), x.T, x.mT
    x.transpose(1, 0, 2)
    xp.moveaxis(x, (0, 1), (2, 0)), xp.expand_dims(x, axis=-2), xp.squeeze(x[:, :1], axis=1)
    xp.flip(x), xp.flip(x, axis=1), xp.roll(x, 3), xp.roll(x, (1, -9), axis=(0, 2))
    xp.tile(x, (2, 1, 1, 2)), xp.tile(x, (2,)), xp.repeat(x, 2, axis=2), xp.repeat(x, 3)
    xp.repeat(x, xp.arange(4), axis=1), xp.broadcast_to(x[0], (2, *x.shape))
    xp.concat([x, x[:, :2] * 2], axis=1), xp.concat([x, x], axis=None), xp.stack([x, -x], axis=-1)
    *xp.unstack(x, axis=1), *xp.split(x, 2, axis=1), *xp.split(x, [1, 2, 50], axis=2)
    xp.pad(x, [(1, 0), (0, 0), (2, 3)]), xp.tril(x, k=1), xp.triu(x, k=-1)
    *xp.meshgrid(x[0, 0], x[:, 0, 0])
    xp.take(x, xp.asarray([[-1, 0]]), axis=2)
    xp.take_along_axis(x, xp.argsort(x[:1], axis=1), axis=1)
    *xp.nonzero(x > 0), x[x > 0], x[:, x[0, :, 0] > 0], *xp.unique_all(xp.abs(xp.round(x)))
    x[1:, ::-2, None, -1], x[..., x.shape[2] // 2 :], x[[0, 1], :, [2, 0]], x[:, [[0], [3]], 1]
    x @ x.mT, x[0, 0] @ x[1].T, xp.vecdot(x, x[0]), xp.tensordot(x, x, axes=([0, 2], [0, 2]))
    xp.einsum("abc,adc->bd", x, x), xp.where(x > 0, x, 0), x**2, 2**x, x / x.shape[0]
    x * x.size**-0.5
    xp.arange(x.shape[0]), xp.arange(x.shape[2], 0, -2), xp.eye(x.shape[0], 3, k=1, dtype=xp.int32)
    xp.linspace(0, 1, x.shape[0], dtype=xp.float32), xp.arange(0.5, 3, 0.25, dtype=xp.float32)
    xp.zeros_like(x), xp.ones(x.shape[:1], dtype=xp.int8), xp.full_like(x, 3)
    xp.astype(x * 9, xp.int16)
"""


@pytest.mark.parametrize("program", PROGRAMS.strip().split("\n    "))
def test_programs(program):
    traces = []

    def run(xp, x):
        traces.append(x)
        return eval(f"[{program}]", {"xp": xp, "x": x})

    compiled = bz.compile(lambda x: run(bz, x))
    for shape in (3, 4, 5), (9, 4, 17), (4, 4, 3):
        x = normal(*shape)
        wanted = [np.asarray(y) for y in run(np, x)]
        assert_like(run(bz, bz.array(x)), wanted)
        assert_like(compiled(x), wanted)
    assert len(traces) == 6 + (3 if "x.size**" in program else 1)


@seeded
@given(st.data())
def test_subscripts_read_and_write_as_in_numpy(data):
    shape = data.draw(arrays.array_shapes(min_dims=1, max_dims=3, max_side=4))
    ends = st.none() | st.integers(-6, 6)

    def subscript(size):
        position = st.integers(-size, size - 1)
        steps = st.sampled_from([None, 2, -1, -3])
        return (
            position | st.builds(slice, ends, ends, steps) | st.tuples(position, position).map(list)
        )

    key = [data.draw(subscript(size)) for size in shape[: data.draw(st.integers(0, 3))]]
    for extra in data.draw(st.sampled_from([[], [None], [...], [None, ...]])):
        key.insert(len(key) if extra is ... else data.draw(st.integers(0, len(key))), extra)
    key, x = tuple(key), normal(*shape)
    y = bz.array(x)
    assert_like(y[key], np.asarray(x[key]))
    values = normal(*x[key].shape)
    total = x.copy()
    np.add.at(total, key, values)
    assert_like(bz.scatter_add(y, key, values), total)
    x[key] = y[key] = values
    assert_like(y, x)


@pytest.mark.parametrize(
    ("a", "b", "wanted"),
    [
        (bz.int8, bz.uint8, bz.int16), (bz.uint32, bz.int8, bz.int64), (bz.bool, bz.int8, bz.int8),
        (bz.float16, bz.bfloat16, bz.float32), (bz.int64, bz.float16, bz.float16),
        (bz.bfloat16, 1.5, bz.bfloat16), (bz.uint8, 3, bz.uint8), (bz.int32, 1.5, bz.float32),
        (bz.uint8, bz.uint32, bz.uint32), (bz.bool, 1, bz.int64),
    ],
)  # fmt: skip
def test_promotion(a, b, wanted):
    other = bz.ones(2, b) if isinstance(b, np.dtype) else b
    assert (bz.ones(2, a) * other).dtype == bz.result_type(b, a) == wanted


@pytest.mark.parametrize("dtype", [bz.float16, bz.bfloat16])
def test_halves_are_computed_in_float32_and_rounded_once(dtype):
    x = normal(70, 300).astype(dtype)
    wide = x.astype("f")
    functions = {
        bz.sum: np.sum,
        bz.exp: np.exp,
        bz.sort: np.sort,
        bz.var: np.var,
        bz.cumsum: np.cumsum,
    }
    for ours, theirs in functions.items():
        assert_like(ours(x), np.asarray(theirs(wide).astype(dtype)), float(bz.finfo(dtype).eps))
    assert_like(bz.array(x) @ x.T, (wide @ wide.T).astype(dtype), float(bz.finfo(dtype).eps))


def test_functions_that_numpy_spells_otherwise():
    x, at = normal(4, 6), np.array([[1], [0], [5], [-1]])
    assert_like(bz.cummax(x, 1, reverse=True), np.maximum.accumulate(x[:, ::-1], 1)[:, ::-1])
    assert_like(bz.logsumexp(x * 100, 0), np.logaddexp.reduce(x * 100, 0))
    assert_like(bz.unflatten(bz.flatten(x), 0, (-1, 3)), x.reshape(-1, 3))
    assert_like(bz.erf(x), np.vectorize(math.erf, "f")(x))
    assert_like(bz.sort(x, descending=True), -np.sort(-x))
    for dtype in "u1", "i2", "i4", "u8":
        assert_like(bz.bitcast(x, dtype), x.view(dtype))
    written = x.copy()
    np.put_along_axis(written, at, 7, 1)
    assert_like(bz.put_along_axis(x, at, 7), written)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "i8", "u8"])
def test_long_sorts_are_stable(dtype):
    x = np.concatenate([normal(2, 3000) * 50, np.tile([0, -0.0, 1e15], (2, 5))], 1)
    x = x.astype(dtype if dtype[0] == "f" else "i8").astype(dtype)
    assert_like(bz.argsort(x), np.argsort(x, stable=True))


def test_slices_with_starts_that_are_data():
    x, read = normal(9, 7), bz.compile(lambda x, at: bz.slice(x, at, (1, 0), (3, 2)))
    assert_like(read(x, np.array([4, -5])), x[4:7, 4:6])
    written = x.copy()
    written[5:7] = 0
    assert_like(bz.slice_update(x, bz.zeros((2, 7)), [5], 0), written)
    for starts in [6, 0], [0, -10]:
        with pytest.raises(bz.Error, match="out of range"):
            read(x, np.array(starts))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("x + x.T", "cannot broadcast"), ("x @ x", "columns"), ("x[2]", "out of range"),
        ("x[0, 0, 0]", "subscripts for 3 axes"), ("x[:, [3]].tolist()", "out of range"),
        ("x[0.5]", "integers or bools"), ("x.reshape(4)", "cannot reshape"), ("x.sum(2)", "axis 2"),
        ("x[:0].max(0)", "empty axis"), ("x.astype(bz.uint8) + 256", "256 does not fit"),
        ("bz.zeros(-1)", "cannot be -1"), ("x.to_device('moon')", "no device"),
        ("x[np.uint64([2**64 - 1])].tolist()", "out of range"), ("x + x[:, :2]", r"\[2, 2\]"),
        ("bz.random.randint(0, 257, 1, bz.uint8).tolist()", "does not fit"),
        ("bz.array(['a'])", "strings"), ("bz.zeros((2**30, 2**30))", "elements"),
    ],
)  # fmt: skip
def test_mistakes_are_named(mistake, message):
    with pytest.raises(bz.Error, match=message):
        eval(mistake, {"x": bz.ones((2, 3)), "bz": bz, "np": np})


def test_nothing_is_rounded_on_the_way():
    x = bz.zeros(2, bz.float64)
    x[:] = [0.1, 0.2]
    assert x.tolist() == bz.array([np.array([0.1, 0.2])])[0].tolist() == [0.1, 0.2]
    assert bz.std(np.float16([300, -300])).item() == 300
    assert (bz.array(-1) ** (2**53 + 1)).item() == -1


@pytest.mark.parametrize("shape", [(), (3,)])
@pytest.mark.parametrize("mask", [np.array(True), np.array(False)])
def test_a_scalar_mask(shape, mask):
    x = np.ones(shape, "f")
    y = bz.array(x)
    assert_like(y[mask], x[mask])
    x[mask] = y[mask] = 2
    assert_like(y, x)


def test_an_array_is_a_value():
    source = normal(3)
    x, y = bz.array(source), source + bz.zeros(3)
    wanted = source.copy()
    source[:] = np.from_dlpack(x)[:] = 0
    for array in x, y, pickle.loads(pickle.dumps(y)), bz.from_dlpack(x):
        assert_like(array, wanted)
    assert not np.asarray(x).flags.writeable
    assert repr(bz.array([1, 2]) * 0.5) == "array([0.5, 1. ], dtype=float32)"


def test_a_long_chain_is_computed_and_freed_without_recursion():
    x = unused = bz.zeros(2, bz.int32)
    for _ in range(30_000):
        x, unused = x + 1, unused - 1
    assert x.tolist() == [30_000] * 2


def test_random_arrays_follow_their_keys_and_their_distributions():
    r = bz.random
    first, second = r.split(r.key(7))
    assert_like(r.bits(9, key=first), np.asarray(bz.compile(lambda k: r.bits(9, key=k))(first)))
    assert not bz.any(r.bits(9, key=first) == r.bits(9, key=second))
    n, logits = 40_000, bz.log(bz.array([0.2, 0.8]))
    draws = [
        (r.normal(n, key=first), 0, 1), (r.uniform(1, 3, n, key=first), 2, 1 / 3),
        (r.randint(-1, 2, n, key=first), 0, 2 / 3), (r.bernoulli(0.25, n, key=first), 0.25, 3 / 16),
        (r.gumbel(n, key=first), np.euler_gamma, np.pi**2 / 6),
        (r.categorical(bz.broadcast_to(logits, (n, 2)), key=first), 0.8, 0.16),
    ]  # fmt: skip
    for x, mean, variance in draws:
        assert_allclose(
            [np.mean(np.asarray(x)), np.var(np.asarray(x))], [mean, variance], atol=0.05
        )
    assert float(r.uniform(shape=n, dtype=bz.bfloat16, key=first).max()) < 1
    assert sorted(r.permutation(50, key=first).tolist()) == [*range(50)]
