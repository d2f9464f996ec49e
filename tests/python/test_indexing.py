"""Gathers, scatters, running folds, selection and Einsum, against NumPy."""

import numpy as np
import pytest
from one_node import WAYS, build, check, floats, integers, run, start
from support import normal, session, small_integers

import braze

DTYPES = [np.float32, np.float64, np.float16, np.int8, np.uint16, np.int32, np.int64, bool, object]
COMBINERS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def data(dtype, *shape):
    values = integers(0, 2 if dtype is bool else 100, *shape)
    return (values.astype(str) if dtype is object else values).astype(dtype)


def scattered(x, where, updates, reduction):
    result = x.copy()
    if reduction == "none":
        result[where] = updates
    else:
        with np.errstate(invalid="ignore"):
            COMBINERS[reduction].at(result, where, updates)
    return result


def element_positions(at, axis):
    where = list(np.indices(at.shape))
    where[axis] = at
    return tuple(where)


@pytest.mark.parametrize("dtype", DTYPES)
def test_moving_every_dtype(dtype):
    x, at = data(dtype, 5, 19), integers(-5, 5, 7, 19, dtype=np.int32)
    check("GatherElements", x, at, wanted=np.take_along_axis(x, at, 0))
    rows, updates = np.array([[3], [-5]]), data(dtype, 2, 19)
    check("ScatterND", x, rows, updates, wanted=scattered(x, rows[:, 0], updates, "none"))
    keep = np.array([True, False, True])
    check("Compress", x, keep, axis=-1, wanted=x[:, [0, 2]])


@pytest.mark.parametrize(
    ("shape", "rows", "batch"),
    [
        ((4, 5, 6), (3, 1), 0),
        ((4, 5, 6), (3,), 0),
        ((2, 5, 6, 3), (2, 37, 2), 1),
        ((2, 3, 7), (2, 3, 1), 2),
        ((4, 5), (0, 2), 0),
        ((4, 0), (3, 1), 0),
    ],
)
def test_gather_nd(shape, rows, batch):
    x, at = normal(*shape), integers(-4, 4, *rows)
    where = (*np.indices(rows[:-1])[:batch], *np.moveaxis(at, -1, 0))
    check("GatherND", x, at, batch_dims=batch, wanted=x[where])


@pytest.mark.parametrize("reduction", ["none", *COMBINERS])
@pytest.mark.parametrize("axis", [0, -1])
def test_scatter_with_repeats_and_nan(reduction, axis):
    x, at, updates = small_integers(9, 35), integers(-9, 9, 8, 33), small_integers(8, 33)
    updates[1, 2], updates[3, 4], x[0, 0] = np.nan, np.inf, np.nan
    wanted = scattered(x, element_positions(at, axis), updates, reduction)
    check("ScatterElements", x, at, updates, axis=axis, reduction=reduction, wanted=wanted)
    rows, updates = integers(-9, 9, 2, 7, 1), small_integers(2, 7, 35)
    wanted = scattered(x, rows[..., 0], updates, reduction)
    check("ScatterND", x, rows, updates, reduction=reduction, wanted=wanted)


def test_scatter_mean_of_integers_rounds_down_and_does_not_overflow():
    x, updates = np.array([2**62, -3, 7]), np.array([2**62, 2**62 + 2, -4])
    wanted = np.array([2**62, -4, 7])
    check("ScatterND", x, [[0], [0], [1]], updates, reduction="mean", opset=29, wanted=wanted)


def test_scatter_gives_the_same_bits_on_any_number_of_threads():
    inputs = normal(50, 64), integers(0, 50, 20000, 1), normal(20000, 64)
    model, feeds = build("ScatterND", inputs, reduction="add")
    wanted = scattered(inputs[0], inputs[1][:, 0], inputs[2], "add")
    for threads in 1, 2, 3:
        np.testing.assert_array_equal(start(model, threads).run(None, feeds)[0], wanted)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("bad", [4, -5, 2**32, -(2**63)])
def test_index_out_of_range(way, bad):
    x, at = normal(4, 1), np.array([[1], [bad]])
    for op, updates in [("Gather", []), ("Scatter", [normal(2, 1)])]:
        for kind in "ND", "Elements":
            with pytest.raises(braze.Error, match=rf"{bad} is out of range \[-4, 3\]"):
                run(op + kind, x, at, *updates, way=way)


@pytest.mark.parametrize("op", ["Gather", "GatherElements"])
def test_a_range_as_indices_wraps_and_is_checked(op):
    gather = session(
        f"""(float[N] x, int64 a, int64 b) => (float[M] y) <int64 one = {{1}}> {{
            at = Range(a, b, one)
            y = {op}(x, at)
        }}"""
    )
    feeds = {"x": floats(1, 2, 3), "a": np.array(-2), "b": np.array(2)}
    np.testing.assert_array_equal(gather.run(None, feeds)[0], [2, 3, 1, 2])
    with pytest.raises(braze.Error, match="out of range"):
        gather.run(None, feeds | {"b": np.array(4)})


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_one_hot(axis):
    at, values = integers(-9, 9, 3, 5), floats(np.nan, np.inf)
    hot = np.moveaxis(
        (at[..., None] == np.arange(7)) | (at[..., None] == np.arange(-7, 0)), -1, axis
    )
    check("OneHot", at, 7, values, axis=axis, wanted=values[hot.astype(int)])


@pytest.mark.parametrize(
    "shape", [(0,), (3, 0), (63,), (64,), (5, 1, 13), (70001, 1), (3, 211, 307)]
)
@pytest.mark.parametrize("level", [-9, 1, 9])
def test_non_zero(shape, level):
    mask = normal(*shape) > level
    check("NonZero", mask, wanted=np.array(np.nonzero(mask)))


def test_non_zero_of_special_values():
    check("NonZero", floats(0, -0.0, np.nan, 1e-45), wanted=np.array([[2, 3]]))
    check("NonZero", np.array(["", "a"], object), wanted=np.array([[1]]))
    check("NonZero", np.float32(2), wanted=np.zeros((0, 1), np.int64))


@pytest.mark.parametrize(("op", "fold"), [("CumSum", np.add), ("CumProd", np.multiply)])
@pytest.mark.parametrize(
    ("shape", "axis"), [((5, 37), 0), ((19, 21), -1), ((2, 0), 1), ((1, 3), 0)]
)
@pytest.mark.parametrize(("exclusive", "reverse"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_running_folds(op, fold, shape, axis, exclusive, reverse):
    x = 1 + normal(*shape) / 8
    x.flat[7:8] = np.inf
    order = slice(None, None, -1 if reverse else 1)
    terms = np.insert(np.moveaxis(x, axis, 0)[order], 0, fold.identity, 0)
    wanted = fold.accumulate(terms)[slice(-1) if exclusive else slice(1, None)][order]
    settings = {"exclusive": exclusive, "reverse": reverse, "opset": 26}
    check(op, x, axis, **settings, wanted=np.moveaxis(wanted, 0, axis))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.uint64, np.int8])
@pytest.mark.parametrize(
    ("shape", "k", "axis"), [((3, 500), 7, 1), ((40, 3), 40, 0), ((4, 2), 0, 0)]
)
def test_top_k_breaks_ties_by_position(dtype, shape, k, axis):
    x = integers(-20, 20, *shape).astype(dtype)
    ranks = np.unique(x, return_inverse=True)[1]
    for largest in 0, 1:
        at = np.argsort(-ranks if largest else ranks, axis, stable=True).take(range(k), axis)
        wanted = [np.take_along_axis(x, at, axis), at]
        check("TopK", x, [k], axis=axis, largest=largest, wanted=wanted)


def test_top_k_puts_nan_above_infinity():
    x = floats(-0.0, np.inf, np.nan, 0, -np.inf)
    check("TopK", x, [5], wanted=[x[[2, 1, 0, 3, 4]], np.array([2, 1, 0, 3, 4])])
    with pytest.raises(braze.Error, match="top 6 of 5"):
        run("TopK", x, [6])


@pytest.mark.parametrize("dtype", [np.float32, np.int64, object])
@pytest.mark.parametrize("order", [0, 1])
def test_unique(dtype, order):
    check("Unique", data(dtype, 6, 30), sorted=order, outputs=4)
    x = integers(0, 2, 2, 30, 2).astype(np.float32)
    check("Unique", x, axis=1, sorted=order, outputs=4)


def test_reverse_sequence():
    x = normal(5, 3, 2)
    check("ReverseSequence", x, [5, 1, 3])
    check("ReverseSequence", x, [3, 2, 1, 3, 2], time_axis=1, batch_axis=0)
    with pytest.raises(braze.Error, match="length"):
        run("ReverseSequence", x, [6, 1, 1])


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bqhd,bkhd->bhqk", [(2, 7, 3, 5), (2, 9, 3, 5)]),
        ("bi,oij,bj->bo", [(6, 4), (3, 4, 5), (6, 5)]),
        ("ii", [(4, 4)]),
        ("iji->ji", [(3, 2, 3)]),
        ("ba", [(2, 3)]),
        ("aB,Bc", [(2, 3), (3, 4)]),
        ("a,B", [(2,), (3,)]),
        ("...ij, ...jk", [(5, 1, 2, 3), (4, 3, 2)]),
        ("i...i->...i", [(3, 2, 4, 3)]),
        ("ij,ij->i", [(3, 1), (3, 4)]),
        ("ij,jk->", [(1, 4), (4, 1)]),
        (",i->i", [(), (3,)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
        ("ab,bc,cd,de,ef,fg,gh,ha->", [(2, 3), (3, 2)] * 4),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_einsum(equation, shapes, dtype):
    operands = [small_integers(*shape).astype(dtype) for shape in shapes]
    check("Einsum", *operands, equation=equation, wanted=np.einsum(equation, *operands))


def test_einsum_avoids_a_product_too_large_to_store():
    a, b = small_integers(300000, 2), small_integers(300000)
    wanted = a @ (a.T @ b)
    np.testing.assert_array_equal(run("Einsum", a, a, b, equation="ik,jk,j->i")[0], wanted)


@pytest.mark.parametrize("equation", ["ij,jk", "ijk", "i1", "ij->k", "ij->ii", "ii", "......"])
def test_bad_einsum(equation):
    with pytest.raises(braze.Error, match="Einsum"):
        run("Einsum", normal(2, 3), equation=equation)
