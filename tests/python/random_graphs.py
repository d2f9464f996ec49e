"""Seeded random ONNX graphs.

A recipe adds one node to a `Builder`, which runs it at once so that later recipes can see its
shape. Leaves hold small integers, so most results are exact in any order of evaluation. Only exact
values reach an operator that would magnify a rounding error, such as a comparison or a division.
"""

import random
from dataclasses import dataclass

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

OPSET = 22
FLOATS = ["float32"] * 4 + ["float64", "float16"]
WIDE = [*FLOATS, "int32", "int64"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS = FLOATS * 2 + INTEGERS
ALL = [*NUMBERS, "bool"]
SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 17]


class RejectedError(Exception):
    """A recipe drew something that is invalid, too large or beyond the reference evaluator."""


@dataclass
class Value:
    name: str
    array: np.ndarray
    error: float = 0  # How far a correct engine may be from `array`.

    def __getattr__(self, name):
        return getattr(self.array, name)


def type_code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def magnitude(array):
    return float(np.abs(array[np.isfinite(array)].astype(float)).max(initial=0))


def second_opinion(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def to_model(nodes, inputs, outputs, constants=()):
    declared = map(helper.make_empty_tensor_value_info, outputs)
    graph = helper.make_graph(nodes, "random", inputs, declared, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=10)


def results_of(node, arrays):
    if node.op_type == "AveragePool":
        # The reference evaluator counts what a window reaches past the padding.
        constants = [numpy_helper.from_array(x, name) for name, x in arrays.items()]
        return second_opinion(to_model([node], [], node.output, constants), {})
    with np.errstate(all="ignore"):
        results = ReferenceEvaluator(node, opsets={"": OPSET}).run(None, arrays)
    if node.op_type.startswith("Reduce"):
        # NumPy widens the sums of narrow integers.
        return [np.asarray(results[0]).astype(arrays[node.input[0]].dtype)]
    return results


class Builder(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.nodes, self.inputs, self.constants, self.results = [], [], [], []
        self.feeds = {}
        self.count = 0
        self.fed_share = self.choice([0, 0.5, 0.8, 1])
        self.open_share = self.choice([0, 0.5, 1])
        self.sizes = SIZES + [0, 0] * (self.random() < 0.15)

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def flag(self):
        return self.randrange(2)

    def shape(self, least=0, most=4):
        return [self.choice(self.sizes) for _ in range(self.randint(least, most))]

    def axis(self, rank):
        return self.randrange(-rank, rank)

    def axes(self, rank, least=0):
        chosen = self.sample(range(rank), self.randint(least, rank))
        return [axis - rank * self.flag() for axis in chosen]

    def given(self, array, fed_share=None):
        """`array` as a constant, or as an input that declares only some of its sizes."""
        array, name = np.asarray(array), self.name()
        if self.random() >= (self.fed_share if fed_share is None else fed_share):
            self.constants.append(numpy_helper.from_array(array, name))
            return Value(name, array)
        sizes = [
            self.choice([None, f"n{size}", "any"]) if self.random() < self.open_share else size
            for size in array.shape
        ]
        self.inputs.append(helper.make_tensor_value_info(name, type_code(array.dtype), sizes))
        self.feeds[name] = array
        return Value(name, array)

    def integers(self, values):
        return self.given(np.array(values, np.int64), self.fed_share / 3)

    def leaf(self, dtype, shape, low=-3, high=3):
        low = max(low, 0) if np.dtype(dtype).kind in "ub" else low
        draws = np.random.default_rng(self.getrandbits(32)).integers(low, high + 1, shape)
        return self.given(np.asarray(draws % 2 if dtype == "bool" else draws).astype(dtype))

    def operand(self, dtypes, least=0, most=4, exact=False):
        """One of the latest results that qualify, or else a new leaf."""
        usable = [
            x
            for x in self.results
            if x.dtype.name in dtypes and least <= x.ndim <= most and not (exact and x.error)
        ]
        if usable and self.random() < 0.85:
            return self.choice(usable[-3:])
        return self.leaf(self.choice(dtypes), self.shape(least, most))

    def beside(self, x, dtype=None, grows=True, **limits):
        """A leaf that broadcasts with `x`, or only to it."""
        shape = [self.choice([size, size, 1]) for size in x.shape[self.randint(0, x.ndim) :]]
        if grows and self.random() < 0.3:
            tail = x.shape[x.ndim - len(shape) :]
            shape = [self.choice(self.sizes) if size == 1 else size for size in tail]
        return self.leaf(dtype or x.dtype.name, shape, **limits)

    def node(self, op, *inputs, outputs=1, rounds=False, gain=1, **attributes):
        """Adds a node that multiplies the errors of its inputs by at most `gain`."""
        names = [self.name() for _ in range(outputs)]
        node = helper.make_node(op, [x.name if x else "" for x in inputs], names, **attributes)
        try:
            arrays = results_of(node, {x.name: x.array for x in inputs if x})
        except Exception as error:
            raise RejectedError from error
        values = [Value(n, np.asarray(array)) for n, array in zip(names, arrays, strict=True)]
        inherited = gain * sum(x.error for x in inputs if x)
        for value in values:
            if value.size > 20000 or (value.dtype.kind == "f" and magnitude(value.array) > 1000):
                raise RejectedError
            if value.dtype.kind == "f" and (rounds or inherited):
                rounding = (8 if value.dtype == np.float16 else 64) * np.finfo(value.dtype).eps
                value.error = inherited + max(rounding, 1e-6) * (1 + magnitude(value.array))
        self.nodes.append(node)
        self.results += values
        return values[0]

    def grow(self, recipe):
        lists = self.nodes, self.inputs, self.constants, self.results
        before = [len(entries) for entries in lists]
        try:
            recipe(self)
        except RejectedError:
            for entries, length in zip(lists, before, strict=True):
                del entries[length:]

    def finish(self):
        """The model, its feeds, and its outputs: the results that no node uses, and a few more."""
        used = {name for node in self.nodes for name in node.input}
        outputs = [x for x in self.results if x.name not in used or self.random() < 0.1]
        model = to_model(self.nodes, self.inputs, [x.name for x in outputs], self.constants)
        return model, {x.name: self.feeds[x.name] for x in self.inputs}, outputs
