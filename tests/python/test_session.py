"""Making a session, and when it compiles."""

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_array_equal
from support import model, session, small_integers

import braze
import braze.backend

NEGATE = model("(float[n] x) => (float[n] y) { y = Neg(x) }")


def test_inputs_and_outputs_are_listed_as_onnxruntime_does():
    graph = """(float[batch, 3, ?] x, int64 k, seq(double[2]) s)
            => (float[batch, 3, ?] y, int64 n) {
        y = Neg(x)
        m = SequenceLength(s)
        n = Add(m, k)
    }"""
    file = model(graph).SerializeToString()
    ours, theirs = (
        [(port.name, port.type, port.shape) for port in s.get_inputs() + s.get_outputs()]
        for s in (braze.InferenceSession(file), onnxruntime.InferenceSession(file))
    )
    assert ours == theirs


def test_new_sizes_compile_nothing():
    w = small_integers(24, 40)
    dense = session("(float[b, n, 24] x) => (float[b, n, 40] y) { y = MatMul(x, w) }", w=w)
    assert dense.compilations == 1
    for shape in [(2, 7), (1, 1), (0, 3), (3, 0), (5, 130)]:
        x = small_integers(*shape, 24)
        assert_array_equal(dense.run(None, {"x": x})[0], x @ w, strict=True)
    assert dense.compilations == 1


def test_an_undeclared_rank_compiles_at_the_first_run():
    flip = session("(float[] x) => (float[] y) { y = Transpose(x) }")
    assert flip.compilations == 0
    for shape in [(2, 3), (4, 5), (2, 3, 4), (3, 2)]:
        x = small_integers(*shape)
        assert_array_equal(flip.run(None, {"x": x})[0], x.T, strict=True)
    assert flip.compilations == 2


def test_only_a_few_variants_are_kept():
    negate = session("(float[] x) => (float[] y) { y = Neg(x) }")
    for rank in [*range(9), 8, 1, 0]:
        x = np.ones((1,) * rank, np.float32)
        assert_array_equal(negate.run(None, {"x": x})[0], -x, strict=True)
    assert negate.compilations == 10


@pytest.mark.parametrize("sizes", ["n, m", "n, n", "?, ?"])
def test_open_sizes_may_broadcast(sizes):
    first, second = sizes.split(", ")
    add = session(f"(float[{first}] a, float[{second}] b) => (float[?] y) {{ y = Add(a, b) }}")
    for n, m in [(4, 4), (4, 1), (1, 5), (3, 3), (6, 1)]:
        a, b = small_integers(n), small_integers(m) + 1
        assert_array_equal(add.run(None, {"a": a, "b": b})[0], a + b, strict=True)
    with pytest.raises(braze.Error, match=r"2.*3"):
        add.run(None, {"a": small_integers(2), "b": small_integers(3)})
    assert add.compilations <= 3


def test_one_name_for_two_sizes_is_only_a_guess():
    join = session("(float[n] a, float[n] b) => (float[n] y) { y = Concat<axis = 0>(a, b) }")
    for n, m in [(2, 2), (2, 5), (7, 1), (3, 3)]:
        a, b = small_integers(n), small_integers(m) + 1
        assert_array_equal(join.run(None, {"a": a, "b": b})[0], np.r_[a, b], strict=True)
    assert join.compilations == 2


def test_a_token_out_of_range_is_an_error_that_the_session_survives():
    table = small_integers(10, 4)
    graph = '(int64[n] ids) => (float[n, 4] y) { ["embed{0}"] y = Gather(table, ids) }'
    embed = session(graph, table=table)
    with pytest.raises(braze.Error, match=r"embed\{0\}.*index 12345 is out of range \[-10, 9\]"):
        embed.run(None, {"ids": [1, 12345]})
    assert_array_equal(embed.run(None, {"ids": [9, -10]})[0], table[[9, 0]])


def test_one_error_lists_every_unsupported_operator():
    graph = "(float[2] x) => (float[2] z) { a = acme.Frob(x)\n b = Neg(a)\n z = Quux(b) }"
    with pytest.raises(braze.Error, match=r"(?s)(?=.*acme\.Frob)(?=.*Quux)"):
        session(graph)


def test_a_provider_that_braze_lacks_is_never_ignored():
    file = NEGATE.SerializeToString()
    with pytest.raises(braze.Error, match="CUDAExecutionProvider"):
        braze.InferenceSession(file, providers=["CUDAExecutionProvider"])
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        fallen_back = braze.InferenceSession(
            file, providers=[("CUDAExecutionProvider", {}), "CPUExecutionProvider"]
        )
    assert fallen_back.get_providers() == ["CPUExecutionProvider"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"intra_op_num_threads": -1}, "-1 threads"), ({"target": "z80"}, "z80")],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(braze.Error, match=message):
        braze.InferenceSession(NEGATE.SerializeToString(), braze.SessionOptions(**options))


def test_backend():
    x = small_integers(3)
    assert_array_equal(braze.backend.run_model(NEGATE, x)["y"], -x)
    assert_array_equal(braze.backend.prepare(NEGATE).run({"x": x})[0], -x)
    node = onnx.helper.make_node("Sub", ["a", "b"], ["y"])
    assert_array_equal(braze.backend.run_node(node, [x, 3 * x])[0], -2 * x)
    with pytest.raises(braze.Error, match="CUDA"):
        braze.backend.prepare(NEGATE, "CUDA")
