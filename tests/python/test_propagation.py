"""What is known before a run leaves no work for it. The IR comes from `braze explain`."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import COMMAND, saved, small_integers

import braze

X = small_integers(2, 3)


@pytest.fixture
def simplified(tmp_path):
    """Gives the simplified IR of nodes from `x` to `y`, after checking `y`."""

    def run(nodes, wanted, **weights):
        weights = {name: np.asarray(w) for name, w in weights.items()}
        path = saved(tmp_path / "m.onnx", f"(float[n, 3] x) => (y) {{ {nodes} }}", **weights)
        assert_array_equal(braze.InferenceSession(path).run(None, {"x": X})[0], wanted, strict=True)
        command = [COMMAND, "explain", path, "--after", "simplify", "--shape", "x=2x3"]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return "\n".join(line.partition("//")[0] for line in lines.splitlines())

    return run


def test_a_uniform_predicate_chooses_its_operand_at_the_results_shape(simplified):
    nodes = "e = Exp(x) y = Where(mask, x, e)"
    ir = simplified(nodes, np.stack([X] * 4), mask=np.ones((4, 1, 1), bool))
    assert "map." not in ir


def test_a_mixed_mask_over_constants_folds(simplified):
    a, b = np.float32([1, 2, 3]), np.float32(9)
    nodes = "w = Where(mask, a, b) y = Mul(x, w)"
    ir = simplified(nodes, X * np.float32([1, 9, 3]), mask=[True, False, True], a=a, b=b)
    assert ir.count("map.") == 1


def test_a_predicate_from_shapes_resolves_and_constants_flow_on(simplified):
    nodes = """shape = Shape(x)  open = Less(shape, zero)  sizes = Where(open, zero, shape)
               ones = Expand(one, sizes)  mask = Cast<to = 9>(ones)  scale = Where(mask, one, x)
               two = Add(scale, scale)  y = Mul(x, two)"""
    ir = simplified(nodes, 2 * X, zero=0, one=np.float32(1))
    assert ir.count("map.") == 1
    assert "bind" not in ir.replace("binds", "")


def test_a_decided_branch_is_inlined_and_so_is_one_inside_it(simplified):
    nodes = """shape = Shape(x)  rank = Size(shape)  c = Equal(rank, two)
        y = If(c) <then_branch = t () => (a) {
                       d = Not(c)
                       a = If(d) <then_branch = u () => (p) { p = Reshape(x, two) },
                                  else_branch = v () => (q) { q = Neg(x) }> },
                   else_branch = e () => (b) { b = Exp(x) }>"""
    ir = simplified(nodes, -X, two=2)
    assert "= if" not in ir
    assert ir.count("map.") == 1


def test_a_value_that_a_loop_never_changes_stays_constant(simplified):
    nodes = """same, y = Loop(trips, "", yes, x) <body = b (i, go, flag, v) => (go, still, w) {
                   still = And(flag, flag)  e = Exp(v)  doubled = Add(v, v)
                   w = Where(flag, doubled, e) }>"""
    ir = simplified(nodes, 32 * X, trips=5, yes=True)
    assert "exp" not in ir
    assert "select" not in ir


def test_invariant_work_leaves_a_loop(simplified):
    nodes = 'y = Loop(trips, "", x) <body = b (i, go, v) => (go, w) { a = Abs(x) w = Add(v, a) }>'
    ir = simplified(nodes, X + 5 * abs(X), trips=5)
    assert ir.count("map.abs") == 1
    assert ir.index("map.abs") < ir.index("while")


def test_a_broadcast_never_becomes_a_huge_literal(simplified):
    nodes = """wide = Expand(row, huge)  more = Add(wide, wide)
               corner = Slice(more, start, end)  y = Add(x, corner)"""
    row = np.float32([1, 2, 3])
    ir = simplified(nodes, X + 2 * row, row=row, huge=[2**40, 3], start=[5], end=[6])
    assert f"[{2**40},3] = constant" not in ir
