"""ONNX's own node tests, through braze.backend.

Those in node_tests/passing.txt must pass; `pytest --update-passing` adds to that list. Those in
node_tests/exceptions.txt give another answer, for the reason beside each. Any other must pass or
be refused with a `braze.Error`.
"""

import contextlib
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

import braze
import braze.backend

LISTS = Path(__file__).parent / "node_tests"
PASSING = set((LISTS / "passing.txt").read_text().split())
EXCEPTIONS = dict(
    line.split(": ", 1) for line in (LISTS / "exceptions.txt").read_text().splitlines()
)

with warnings.catch_warnings(action="ignore"):
    CASES = {case.name: case for case in load_model_tests(kind="node")}


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if isinstance(value, list):
        return [plain(element) for element in value]
    return None if value is None else np.asarray(value)


def assert_same(got, wanted, case):
    if wanted is None:
        assert got is None
    elif isinstance(wanted, list):
        assert isinstance(got, list)
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair, case)
    elif wanted.dtype.kind in "biuOU":
        assert got.dtype == (object if wanted.dtype.kind == "U" else wanted.dtype)
        assert got.shape == wanted.shape
        np.testing.assert_array_equal(got, wanted)
    else:
        Runner.assert_similar_outputs([wanted], [got], case.rtol, case.atol)


def run(case):
    options = braze.SessionOptions(intra_op_num_threads=1)
    compiled = braze.backend.prepare(case.model, sess_options=options)
    for inputs, outputs in case.data_sets:
        assert_same(list(compiled.run(plain(list(inputs)))), plain(list(outputs)), case)


@pytest.mark.parametrize("name", sorted(CASES))
def test_node(name):
    if name in EXCEPTIONS:
        may_agree_by_chance = "random" in EXCEPTIONS[name]
        with (contextlib.suppress if may_agree_by_chance else pytest.raises)(AssertionError):
            run(CASES[name])
        pytest.xfail(EXCEPTIONS[name])
    try:
        run(CASES[name])
    except braze.Error as error:
        if name in PASSING or isinstance(error, braze.InternalError):
            raise
        pytest.skip(str(error))


def test_lists_name_real_tests():
    assert EXCEPTIONS.keys() | PASSING <= CASES.keys()
    assert not EXCEPTIONS.keys() & PASSING
