"""Random operators: their distributions, and when their numbers change."""

import numpy as np
import pytest
from one_node import build, floats, run, start
from support import session

COUNT = 100_000

# Five standard deviations of a frequency among COUNT draws, at the least favourable probability.
SLACK = 5 * 0.5 / COUNT**0.5


@pytest.mark.parametrize("dtype", [1, 11])
def test_distributions(dtype):
    (u,) = run("RandomUniform", shape=[COUNT], low=2.0, high=6.0, seed=1.0, dtype=dtype)
    assert u.min() >= 2 and u.max() <= 6
    np.testing.assert_allclose([np.mean(u < x) for x in (3, 4, 5)], [0.25, 0.5, 0.75], 0, SLACK)
    assert abs(np.mean((u[1:] < 4) == (u[:-1] < 4)) - 0.5) < SLACK

    (z,) = run(
        "RandomNormalLike", np.zeros(COUNT, bool), mean=1.0, scale=2.0, seed=1.0, dtype=dtype
    )
    below = [np.mean(z < x) for x in (-3, -1, 1, 3)]
    np.testing.assert_allclose(below, [0.02275, 0.15866, 0.5, 0.84134], 0, SLACK)


def test_choices():
    chances = floats(0, 0.25, 0.75)
    (bits,) = run("Bernoulli", np.tile(chances, (COUNT, 1)), seed=2.0)
    np.testing.assert_allclose(bits.mean(0), chances, 0, SLACK)
    (classes,) = run(
        "Multinomial", floats(-np.inf, 0, np.log(3))[None], sample_size=COUNT, seed=2.0
    )
    assert classes.min() == 1
    np.testing.assert_allclose(np.bincount(classes[0]) / COUNT, chances, 0, SLACK)


def test_dropout_in_training():
    y, mask = run("Dropout", np.ones(COUNT, np.float32), np.float32(0.75), True, seed=3, outputs=2)
    np.testing.assert_array_equal(y, 4 * mask)
    assert abs(mask.mean() - 0.25) < SLACK


@pytest.mark.parametrize("seed", [None, 5.0])
def test_only_a_seed_repeats_a_run(seed):
    draw = start(build("RandomNormal", [], shape=[16], seed=seed)[0])
    assert np.array_equal(draw.run(None, {}), draw.run(None, {})) == (seed is not None)


def test_equal_nodes_and_loop_trips_draw_apart():
    a, b, trips = session(
        """() => (float[8] a, float[8] b, float[3, 8] trips) <int64 count = {3}> {
            a = RandomUniform<shape = [8]>()
            b = RandomUniform<shape = [8]>()
            trips = Loop(count, "") <body = body (int64 i, bool go) => (bool on, float[8] drawn) {
                on = Identity(go)
                drawn = RandomUniform<shape = [8]>()
            }>
        }"""
    ).run(None, {})
    assert len(np.unique([a, b, *trips], axis=0)) == 5
