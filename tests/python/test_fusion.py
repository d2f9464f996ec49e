"""Which kernels array programs become, and that those give NumPy's answers."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import normal

import braze as bz


def kernels(program, *shapes):
    """The kernels for these shapes, which are checked there and with each size made longer."""
    compiled = bz.compile(lambda *xs: program(bz, *xs))
    for more in 0, 3, 4:
        xs = [normal(*(n + more * (n > 4) for n in shape)) for shape in shapes]
        for pair in zip(compiled(*xs), program(np, *(x.astype("f8") for x in xs)), strict=True):
            assert_allclose(*pair, rtol=1e-4, atol=1e-4)
    return re.findall(r"launch .*// ([^:\n]*)", bz.explain(compiled, *(normal(*s) for s in shapes)))


def test_several_outputs_come_from_one_loop():
    def program(xp, a, b):
        shared = xp.exp(a * b / 9)
        return shared + a, shared * b, xp.tanh(shared + a)

    assert kernels(program, (30, 50), (50,)) == ["map > map > map > map"]


def test_a_deep_chain_is_one_kernel():
    def program(xp, x):
        for _ in range(300):
            x = xp.abs(x * 0.9) - 0.1
        return [x]

    assert len(kernels(program, (99,))) == 1


def test_a_shared_broadcast_is_recomputed_and_its_short_axis_takes_no_lanes():
    def program(xp, at):
        apart = at[None] - at[:, None]
        return [xp.sum(apart / (xp.sum(apart * apart, axis=-1, keepdims=True) + 1), axis=1)]

    assert kernels(program, (150, 3)) == ["copy", "fold", "fold"]


@pytest.mark.parametrize("shape", [(700, 301), (3, 400, 200), (600, 20, 24)])
def test_the_sweeps_of_a_stencil_run_in_bands(shape):
    axis = shape.index(max(shape))

    def program(xp, u):
        for _ in range(3):
            u = xp.moveaxis(u, axis, 0)
            u = xp.moveaxis(xp.abs(u[:-2, ..., 1:] + u[2:, ..., :-1] - u[1:-1, ..., 1:]), 0, axis)
        return [u]

    assert kernels(program, shape) == ["map > map > map"]


def test_common_subexpressions_merge_at_any_depth():
    def twice(x):
        def tower(y):
            for _ in range(500):
                y = bz.sin(y) * y
            return bz.sort(y)

        return tower(x) + tower(x)

    graph = bz.explain(twice, normal(4), after="simplify")
    assert (graph.count("map.sin"), graph.count("smallest")) == (500, 1)


def test_scalars_are_literals():
    steps = bz.explain(lambda x: x * 2.5 + bz.array(1.5), normal(9))
    assert re.findall(r"kernel0\((.*?)\)", steps)[0].count("b") == 2
