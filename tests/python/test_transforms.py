"""`grad` against finite differences, and `vmap` against a loop."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import normal

import braze as bz

# Each is a function of an array [4, 6].
PROGRAMS = """
    -x, abs(x), exp(x), expm1(x), tanh(x), erf(x), sin(x), cos(x), atan(x), tan(x / 4), floor(x)
    sqrt(p), log(p), log1p(p), log2(p), 1 / p, p**x, x**3, x % p, maximum(x, x[0] + 0.1)
    hypot(x, p)
    asinh(x - x[0]), atanh(tanh(x - x[0])), asin(x / 9), acosh(p + 1), cosh(x), atan2(x, x[0])
    sigmoid(x * 500), softplus(x), gelu(x), swiglu(x, p), relu(x), logaddexp(x, p), clip(x, -1, 1)
    where(x > 0, sqrt(x), x * x), x.astype("f8"), copysign(p, x)
    x.T, x.reshape(3, 8), x.reshape(2, 2, 6).mT, x[1:, ::2], x[::-1, 4:0:-3], x[2]
    x[:, 1:5].reshape(4, 2, 2)
    broadcast_to(x[:, None], (4, 3, 6)), tile(x, (2, 2)), repeat(x, 2, 0), roll(x, 5)
    einsum("ii", x[:, :4])
    concat([x, p], 1), stack([x, p]), pad(x, [(1, 2), (0, 3)]), tril(x)
    x.sum(0), x.mean(), x.max(1), x.min(), prod(x, 1), prod(x - x[0, 0] * eye(4, 6), 0), var(x, 1)
    logsumexp(x, 0)
    cumsum(x, 1), cumprod(x, 0), cumprod(x - x[1, 1] * eye(4, 6), 1), cummax(x, 1, reverse=True)
    sort(x)
    x[[0, 0, 3]], take_along_axis(x, argsort(p), 1), scatter_add(x, [1, 1], p[:2]), x[x > 0].sum()
    put_along_axis(x, array([[1, 1, 2]]), p[:, :3]), slice_update(x, p[:2], [1], 0)
    slice(x, [2], 1, (4, 3))
    x @ x.T, x.T @ p, x[0] @ p.T, x.reshape(2, 2, 6) @ p.T, einsum("ab,cb,cd->ad", x, p, x)
    vecdot(x, p)
    softmax(x), log_softmax(x, 0), layer_norm(x, p[0], x[1]), rms_norm(x, p[0])
    rope(x, 4, offset=2)
    scaled_dot_product_attention(x.reshape(1, 2, 4, 3), *[p.reshape(1, 1, 8, 3)] * 2, causal=True)
    conv(x[None], p.reshape(2, 2, 6), padding=1, dilation=2)
    conv(x[None], x[:3].T[..., None], stride=2, groups=6)
    conv(x.reshape(1, 3, 4, 2), p.reshape(3, 2, 2, 2), padding=(1, 0))
    cond(x[0, 0] > 0, lambda y: y * p, lambda y: sin(y), x)
    cond(x[0, 0] < 0, lambda: x * p, lambda: sin(x))
    grad(lambda y: (sin(y) * y * p).sum())(x), vmap(lambda row: row @ p.T)(x)
""".strip().split("\n    ")


def function_of(program):
    def run(x):
        return eval(f"[{program}]", vars(bz) | {"x": x, "p": x * x + 0.5})

    return run


@pytest.mark.parametrize("program", PROGRAMS)
def test_gradients_match_finite_differences(program):
    def loss(x):
        return sum(
            (y.reshape(-1) * bz.cos(bz.arange(y.size))).sum() for y in function_of(program)(x)
        )

    x, step, value = normal(4, 6).astype("f8"), 1e-7, bz.compile(loss)
    nudges = np.eye(x.size).reshape(-1, *x.shape) * step
    wanted = [(value(x + d).item() - value(x - d).item()) / (2 * step) for d in nudges]
    for gradient in bz.grad(loss), bz.compile(bz.grad(loss)):
        assert_allclose(np.ravel(gradient(x)), wanted, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("program", PROGRAMS)
def test_vmap_matches_a_loop(program):
    f, xs = function_of(program), normal(3, 4, 6).astype("f8")
    wanted = [np.stack(ys) for ys in zip(*(f(bz.array(x)) for x in xs), strict=True)]
    for pair in zip(bz.compile(bz.vmap(f))(xs), wanted, strict=True):
        assert_allclose(*pair, rtol=1e-9, atol=1e-12)


def test_a_compiled_gradient_serves_other_sizes():
    gradient = bz.compile(bz.grad(lambda w, x: ((x[1:] @ w) ** 2).mean()))
    for rows, columns in (5, 3), (40, 3), (70, 33):
        w, x = normal(columns, 20), normal(rows, columns)
        assert_allclose(gradient(w, x), 2 * x[1:].T @ (x[1:] @ w) / (rows - 1) / 20, atol=1e-5)


def test_arguments_and_results_may_be_trees():
    def f(tree, scale, y):
        return (tree["a"] * tree["b"][0] * bz.stop_gradient(y) + y).sum() * scale, {"extra": y}

    half = bz.ones(2, bz.float16)
    (value, extra), (tree, y) = bz.value_and_grad(f, (0, 2))({"a": half, "b": [3.0]}, 2, 5.0)
    assert (value.item(), extra["extra"].item(), y.item()) == (80, 5, 4)
    assert (tree["a"].tolist(), tree["a"].dtype, tree["b"][0].item()) == ([30, 30], bz.float16, 20)


def test_vmap_takes_any_axes():
    a, b = normal(2, 5), normal(2, 3)
    got = bz.vmap(lambda column, whole: column @ whole, in_axes=(1, None), out_axes=1)(a, b)
    assert_allclose(got, b.T @ a, atol=1e-6)
    counts = bz.vmap(lambda n: bz.while_loop(lambda x: x < 10, lambda x: x + n, n))(
        bz.array([1, 4, 11])
    )
    assert counts.tolist() == [10, 12, 11]


@pytest.mark.parametrize(
    ("f", "x", "message"),
    [
        (bz.exp, [1.0], "float scalar"),
        (lambda x: {"extra": x, "loss": x}, 1.0, "must give a scalar"),
        (bz.sum, [1], "array of i64"),
        (lambda x: bz.while_loop(lambda y: y < 9, bz.square, x), 2.0, "while loop has no gradient"),
    ],
)
def test_what_has_no_gradient_says_so(f, x, message):
    with pytest.raises(bz.Error, match=message):
        bz.grad(f)(bz.array(x))


def test_an_object_is_not_taken_for_a_constant():
    with pytest.raises(bz.Error, match="differentiate a SimpleNamespace"):
        bz.grad(lambda model: model.w)(SimpleNamespace(w=bz.array(1.0)))


@pytest.mark.parametrize(
    ("f", "x", "wanted"),
    [
        (bz.softplus, 0, 0.25),
        (bz.cosh, 0, 1),
        (lambda x: bz.logaddexp(x, 1), 1, 0.25),
        (lambda x: bz.hypot(x, 1), 0, 1),
        (lambda x: bz.hypot(x, 1), 1, 8**-0.5),
    ],
)
def test_second_derivatives_at_ties(f, x, wanted):
    assert_allclose(bz.grad(bz.grad(f))(float(x)), wanted, 1e-6)


def test_the_gradient_of_a_far_tail():
    assert_allclose(bz.grad(lambda x: bz.log(bz.sigmoid(x)))(-60.0), 1, 1e-6)


@pytest.mark.parametrize("wrap", [bz.compile, lambda f: f])
def test_a_gradient_sees_the_draws_of_its_branch(wrap):
    both = wrap(
        bz.value_and_grad(lambda x: bz.cond(x > 0, lambda: x * bz.random.normal(), lambda: x))
    )
    (value, slope), (other, _) = both(np.float32(1)), both(np.float32(1))
    assert value.item() == slope.item() != other.item()


def test_the_gradient_of_a_mapped_branch():
    mapped = bz.vmap(lambda x: bz.cond(x > 0, lambda: bz.sqrt(x), lambda: -x))
    assert bz.grad(lambda xs: mapped(xs).sum())(bz.array([4.0, -2.0])).tolist() == [0.25, -1]
