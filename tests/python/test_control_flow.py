"""Branches, loops, sequences and functions."""

import numpy as np
import onnx.parser
import pytest
from numpy.testing import assert_array_equal
from support import HEADER, session, small_integers

import braze


def run(compiled, **feeds):
    results = compiled.run(None, feeds)
    return results[0] if len(results) == 1 else results


def test_branches_may_differ_in_size():
    s = session("""(bool c, float[n] x) => (y) {
        y = If(c) <then_branch = t () => (a) { a = Concat<axis = 0>(x, x) },
                   else_branch = e () => (b) { b = Neg(x) }> }""")
    x = small_integers(3)
    assert_array_equal(run(s, c=True, x=x), np.tile(x, 2))
    assert_array_equal(run(s, c=False, x=x), -x)


def test_a_condition_on_a_shape_may_decide_a_rank():
    s = session("""(float[n, m] x) => (y) <int64[1] one = {1}> {
        m = Shape<start = 1>(x)
        c = Equal(m, one)
        y = If(c) <then_branch = t () => (a) { a = Squeeze(x, one) },
                   else_branch = e () => (b) { b = Identity(x) }> }""")
    for shape in (2, 1), (2, 3), (4, 1), (5, 0):
        x = small_integers(*shape)
        assert_array_equal(run(s, x=x), x[:, 0] if shape[1] == 1 else x, strict=True)


def test_a_condition_on_a_value_may_decide_a_rank():
    s = session("""(bool c, float[3] x) => (y) {
        y = If(c) <then_branch = t () => (a) { a = ReduceSum<keepdims = 0>(x) },
                   else_branch = e () => (b) { b = Neg(x) }> }""")
    x = small_integers(3)
    for c in True, False, True:
        assert_array_equal(run(s, c=c, x=x), x.sum() if c else -x, strict=True)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [("Reshape(x, seven)", "cannot reshape"), ("Gather(x, seven)", "index 7 is out of range")],
)
@pytest.mark.parametrize("size", ["3", "n"])
def test_a_broken_branch_fails_only_the_runs_that_take_it(mistake, message, size):
    s = session(f"""(bool c, float[{size}] x) => (y) <int64[1] seven = {{7}}> {{
        y = If(c) <then_branch = t () => (a) {{ ["{{odd}}"] a = {mistake} }},
                   else_branch = e () => (b) {{ b = Neg(x) }}> }}""")
    x = small_integers(3)
    with pytest.raises(braze.Error, match=r"\{odd\}.*" + message):
        run(s, c=True, x=x)
    assert_array_equal(run(s, c=False, x=x), -x)


@pytest.mark.parametrize("trips", [-1, 0, 1, 4])
def test_a_loop_grows_a_tensor_and_collects_another(trips):
    s = session("""(int64 trips, float[n] x) => (grown, sums) {
        grown, sums = Loop(trips, "", x) <body = b (int64 i, bool go, float[] so_far)
                                                => (bool go, float[] longer, float sum) {
            longer = Concat<axis = 0>(so_far, x)
            sum = ReduceSum<keepdims = 0>(longer) }> }""")
    x = np.array([1, 2], np.float32)
    grown, sums = run(s, trips=trips, x=x)
    assert_array_equal(grown, np.tile(x, max(trips, 0) + 1))
    assert_array_equal(sums, 3 * np.arange(2, trips + 2, dtype=np.float32), strict=True)


@pytest.mark.parametrize(("start", "wanted"), [(1, 128), (100, 100), (99, 198)])
def test_a_loop_runs_until_its_condition_fails(start, wanted):
    s = session("""(int64 x) => (y) <int64 limit = {100}> {
        c = Less(x, limit)
        y = Loop("", c, x) <body = b (int64 i, bool go, int64 v) => (bool again, int64 w) {
            w = Add(v, v)
            again = Less(w, limit) }> }""")
    assert run(s, x=start) == wanted


def test_a_value_that_changes_only_on_a_later_trip_is_not_invariant():
    s = session("""(int64 trips) => (a, b, c) <int64 zero = {0}, int64 one = {1}> {
        a, b, c = Loop(trips, "", zero, zero, zero) <body = g (i, go, p, q, r) => (go, q, r, s) {
            s = Add(r, one) }> }""")
    assert run(s, trips=5) == [3, 4, 5]


def test_a_loop_that_changes_a_rank_is_unrolled():
    s = session("""(int64 trips, float[2] x) => (y) <int64[1] zero = {0}> {
        y = Loop(trips, "", x) <body = b (i, go, v) => (go, w) { w = Unsqueeze(v, zero) }> }""")
    for trips in 2, 0, 3:
        assert run(s, trips=trips, x=small_integers(2)).shape == (1,) * trips + (2,)


def test_a_broken_body_fails_only_the_runs_that_enter_it():
    s = session("""(int64 trips, float[3] x) => (y) <int64[1] seven = {7}> {
        y = Loop(trips, "", x) <body = b (i, go, v) => (go, w) { w = Reshape(v, seven) }> }""")
    x = small_integers(3)
    assert_array_equal(run(s, trips=0, x=x), x)
    with pytest.raises(braze.Error, match="cannot reshape 3 elements"):
        run(s, trips=1, x=x)


def test_nested_regions_capture_from_every_level():
    s = session("""(int64 n, int64 step) => (y) <int64 zero = {0}> {
        y = Loop(n, "", zero) <body = outer (i, go, a) => (go, b) {
            b = Loop(n, "", a) <body = inner (j, on, p) => (on, q) {
                below = Less(j, i)
                q = If(below) <then_branch = t () => (r) { r = Add(p, step) },
                               else_branch = e () => (u) { u = Identity(p) }> }> }> }""")
    assert run(s, n=5, step=3) == 30


PREFIXES = """(float[2, n, 3] x, int64 at) => (y) <int64[1] zero = {{0}}, int64[1] one = {{1}}> {{
    n = Shape<start = 1, end = 2>(x)
    empty = SequenceEmpty()
    all = Loop(n, "", empty) <body = b (int64[1] i, go, list) => (go, longer) {{
        end = Add(i, one)
        prefix = Slice(x, zero, end, one)
        longer = SequenceInsert(list, prefix) }}>
    {nodes} }}"""


@pytest.mark.parametrize(
    ("nodes", "wanted"),
    [
        ("y = Identity(all)", lambda all: all),
        ("y = SequenceAt(all, at)", lambda all: all[-2]),
        ("y = SequenceErase(all, at)", lambda all: all[:-2] + all[-1:]),
        ("y = SequenceInsert(all, x, at)", lambda all: [*all[:-2], all[-1], *all[-2:]]),
        ("y = SequenceLength(all)", lambda all: np.array(len(all))),
        ("y = ConcatFromSequence<axis = 1>(all)", lambda all: np.concatenate(all, 1)),
        ("y = SequenceMap<body = m (v) => (w) { w = Neg(v) }>(all)", lambda all: [-v for v in all]),
    ],
)
def test_a_sequence_that_a_loop_builds(nodes, wanted):
    s = session(PREFIXES.format(nodes=nodes))
    for n in 2, 5:
        x = small_integers(2, n, 3)
        np.testing.assert_equal(run(s, x=x, at=-2), wanted([x[:, : i + 1] for i in range(n)]))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = SequenceAt(all, at)", "position 3 is out of range for a sequence of 3"),
        ("y = ConcatFromSequence<axis = 2>(all)", "differ in shape"),
        ("y = ConcatFromSequence<axis = 0, new_axis = 1>(all)", "differ in shape"),
    ],
)
def test_mistakes_with_a_sequence_that_a_loop_builds(nodes, message):
    with pytest.raises(braze.Error, match=message):
        run(session(PREFIXES.format(nodes=nodes)), x=small_integers(2, 3, 3), at=3)


def test_splitting_an_open_axis_into_a_sequence():
    s = session("""(float[2, n] x) => (y) {
        columns = SplitToSequence<axis = 1, keepdims = 0>(x)
        y = ConcatFromSequence<axis = 0, new_axis = 1>(columns) }""")
    for n in 1, 4:
        assert_array_equal(run(s, x=small_integers(2, n)), small_integers(2, n).T)


@pytest.mark.parametrize("length", [0, 1, 4])
def test_scan_along_other_axes_and_backward(length):
    s = session("""(float[2] start, float[2, n] x) => (total, running) {
        total, running = Scan<num_scan_inputs = 1, scan_input_axes = [-1], scan_output_axes = [1],
                              scan_input_directions = [1], scan_output_directions = [1],
                              body = b (sum, v) => (next, next) { next = Add(sum, v) }
                             >(start, x) }""")
    x = small_integers(2, length)
    total, running = run(s, start=np.zeros(2, np.float32), x=x)
    assert_array_equal(total, x.sum(1))
    assert_array_equal(running, x[:, ::-1].cumsum(1)[:, ::-1], strict=True)


def with_functions(text):
    return braze.InferenceSession(onnx.parser.parse_model(HEADER + text).SerializeToString())


def test_functions_pass_attributes_on_and_keep_their_own_opset():
    s = with_functions("""
        graph (float[2, 2, 2] x) => (a, b) { a = acme.Outer<which = 0>(x)  b = acme.Outer(x) }
        <domain: "acme", opset_import: ["acme" : 1]>
        Outer <which> (x) => (y) { y = acme.Inner<axis: int = @which>(x) }
        <domain: "acme", opset_import: ["" : 11]>
        Inner <axis: int = 2> (x) => (y) { y = Softmax<axis: int = @axis>(x) }""")
    a, b = run(s, x=np.zeros((2, 2, 2), np.float32))
    assert (a == 1 / 8).all()
    assert (b == 1 / 2).all()


def test_a_function_that_calls_itself_is_refused():
    with pytest.raises(braze.Error, match="nest more than"):
        with_functions("""graph (float x) => (y) { y = acme.Again(x) }
            <domain: "acme", opset_import: ["acme" : 1]> Again (x) => (y) { y = acme.Again(x) }""")
