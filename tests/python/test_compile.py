"""What `compile` traces, keeps and refuses."""

import gc
import weakref
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import normal

import braze as bz


def counted(function):
    """The compiled function, and a list that grows with each trace."""
    traces = []
    return bz.compile(lambda *a, **k: traces.append(0) or function(*a, **k)), traces


def test_one_trace_serves_all_sizes_and_broadcasts():
    f, traces = counted(lambda a, b: (a + b).reshape(-1)[::2] / a.shape[0])
    for a, b in (
        [(1, 4), (1, 4)],
        [(8, 4), (1, 4)],
        [(3, 5), (3, 5)],
        [(3, 1), (1, 7)],
        [(0, 2), (1, 2)],
        [(8, 4), (8, 4)],
    ):
        a, b = normal(*a), normal(*b)
        assert_allclose(f(a, b), (a + b).reshape(-1)[::2] / len(a), 1e-6)
    with pytest.raises(bz.Error, match="cannot broadcast"):
        f(normal(2, 3), normal(2, 4))
    assert len(traces) == 1
    f(normal(2), normal(2))
    f(normal(2, 2).astype("f8"), normal(2, 2))
    assert len(traces) == 3


def test_a_size_that_is_read_traces_again_for_another_answer():
    rows, row_traces = counted(lambda x: sum(x[i] for i in range(len(x))))
    sign, sign_traces = counted(lambda x: -x if x.shape[0] > 4 else x)
    for shape in (2, 3), (2, 9), (5, 3), (2, 4), (7, 3), (3, 8), (5, 1):
        x = normal(*shape)
        assert_allclose(rows(x), x.sum(0), atol=1e-5)
        assert_array_equal(sign(x), -x if len(x) > 4 else x)
    assert (len(row_traces), len(sign_traces)) == (4, 2)


def test_structures_and_constants():
    Pair = namedtuple("Pair", "left right")
    f, traces = counted(
        lambda tree, scale=1: {"sum": [tree["a"] + tree["b"].left * scale], "as": (tree, None)}
    )
    x = bz.ones(2)
    result = f({"a": x, "b": Pair(normal(2), "text")}, scale=0.0)
    assert result["sum"][0].tolist() == [1, 1]
    assert (result["as"][0]["b"].right, result["as"][1]) == ("text", None)
    for scale in 0.0, -0.0, 0, False, 0.0, 0:
        f({"a": x, "b": Pair(x, "text")}, scale=scale)
    assert len(traces) == 4
    with pytest.raises(bz.Error, match="neither an array nor hashable"):
        f({"a": x, "b": Pair(x, set())})


def test_every_output_survives_as_an_array_of_its_own():
    x = normal(5)
    outputs = bz.compile(lambda x: [x, x + 1, x + 1, bz.ones(2)])(x)
    wanted = [x.copy(), x + 1, x + 1, [1, 1]]
    x[:] = 0
    for pair in zip(outputs, wanted, strict=True):
        assert_array_equal(*pair)


def test_constants_merge_only_if_their_bits_do():
    f = bz.compile(
        lambda x: (
            1 / (x * 0.0),
            1 / (x * -0.0),
            bz.int32.type(1) - bz.array(2, "i4"),
            bz.array(1, "u4") - 2,
        )
    )
    assert [y.item() for y in f(np.float32(1))] == [np.inf, -np.inf, -1, 2**32 - 1]


def test_unkeyed_draws_never_merge_and_keyed_ones_repeat():
    key = bz.random.key(1)
    f = bz.compile(lambda: [bz.random.bits(4), bz.random.bits(4), bz.random.bits(4, key=key)])
    drawn = [tuple(x.tolist()) for x in f() + f()]
    assert len(set(drawn)) == 5
    assert drawn[2] == drawn[5]


def test_captured_arrays_are_constants():
    weights, lazy = normal(300, 200), bz.arange(200.0) * 2
    f = bz.compile(lambda x: x @ weights + lazy)
    wanted = normal(9, 300) @ weights + np.arange(200) * 2
    f(normal(1, 300))
    weights[:] = 0
    assert_allclose(f(normal(9, 300)), wanted, atol=1e-3)
    assert lazy.tolist() == [*range(0, 400, 2)]


@pytest.mark.parametrize("make", [bz.array, np.array])
def test_an_argument_in_a_closure_is_an_error(make):
    x = make([1.0])
    with pytest.raises(bz.Error, match="through a closure"):
        bz.compile(lambda y: y + x)(x)


def test_a_tracer_neither_escapes_nor_has_elements():
    kept = []
    bz.compile(lambda x: kept.append(x * 2) or x)(normal(2))
    for use in bz.exp, np.asarray, bz.compile(bz.exp), lambda x: bz.compile(lambda: x)():
        with pytest.raises(bz.Error, match="escaped"):
            use(kept[0])
    with pytest.raises(bz.Error, match="has no elements"):
        bz.compile(lambda x: x if x.sum() > 0 else -x)(normal(2))


def test_compiled_functions_nest_and_serve_many_threads():
    inner = bz.compile(lambda x: x * x)
    outer = bz.compile(lambda x: inner(x + 1).sum())
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda n: outer(np.ones(n, "f")).item(), range(200))
    assert list(totals) == [4 * n for n in range(200)]


def test_a_compiled_method_does_not_keep_its_object_alive():
    class Model:
        def step(self, x):
            return x + 1

    model = Model()
    model.fast = bz.compile(model.step)
    model.fast(normal(1))
    model.unbound = bz.compile(Model.step)
    model.unbound(model, normal(1))
    watched = weakref.ref(model)
    del model
    gc.collect()
    assert watched() is None


def test_only_the_chosen_branch_runs():
    table = bz.arange(5)
    f = bz.compile(
        lambda i: bz.cond(i < 5, lambda: {"a": table[i], "b": 1.0}, lambda: {"b": 2.0, "a": -i})
    )
    assert [{k: v.item() for k, v in f(np.int64(i)).items()} for i in (3, 9)] == [
        {"a": 3, "b": 1},
        {"a": -9, "b": 2},
    ]
    with pytest.raises(bz.Error, match="two branches"):
        bz.compile(lambda p: bz.cond(p, lambda: [table], lambda: table))(np.True_)


@pytest.mark.parametrize("wrap", [bz.compile, lambda f: f])
def test_while_loop(wrap):
    def steps(n, limit):
        def collatz(state):
            n, count = state
            return bz.where(n % 2 == 0, n // 2, 3 * n + 1), count + 1

        return bz.while_loop(lambda state: state[0] > limit, collatz, (n, 0))[1]

    assert [wrap(steps)(bz.array(n), bz.array(1)).item() for n in (1, 6, 27)] == [0, 8, 111]
    with pytest.raises(bz.Error, match="takes i64"):
        bz.while_loop(lambda x: x < 3, lambda x: x + 0.5, 0)


@pytest.mark.parametrize(
    "program",
    [
        "bz.stack(bz.split(x, n // 2))",
        "bz.stack(bz.split(x, np.int64(3))) + bz.split(x, np.array([1, 3]))[1]",
        "x * (n == np.int64(6)) * (np.int64(7) > n) * (x.shape == tuple(np.array([6])))",
        "x / np.sqrt(n) * divmod(n, 4)[1] * abs(n) * round(n) * len(f'{n:3d}')",
        "bz.zeros(np.array([2, 2]), bz.result_type(x, n))",
        "bz.cond(n > 9, lambda: x[9], lambda: x[0])",
    ],
)
def test_a_size_acts_as_an_int(program):
    def f(x):
        return eval(program, {"x": x, "n": x.shape[0], "bz": bz, "np": np})

    x = bz.array(normal(6))
    assert_allclose(bz.compile(f)(x), f(x), 1e-6, strict=True)


def test_a_copy_of_an_argument_may_be_captured():
    x = bz.ones(2)
    copy = bz.array(x)
    assert bz.compile(lambda y: y + copy)(x).tolist() == [2, 2]
