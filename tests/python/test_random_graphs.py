"""Random graphs of the core operators, against ONNX's reference evaluator and onnxruntime.

Each of those is wrong now and then, so an answer is right if it agrees with either.
BRAZE_RANDOM_GRAPHS=20000 runs that many graphs, and BRAZE_FIRST_SEED says where to start.
"""

import os

import numpy as np
import onnx
import onnxruntime
import pytest
from random_graphs import Builder
from recipes import RECIPES

import braze

FIRST = int(os.environ.get("BRAZE_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("BRAZE_RANDOM_GRAPHS", "300")))


def random_case(seed):
    builder = Builder(seed)
    length = builder.randint(1, 10)
    while len(builder.nodes) < length:
        builder.grow(builder.choice(RECIPES))
    return builder.finish()


def second_opinion(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def agrees(got, wanted, error):
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return False
    if error:
        return np.allclose(got, wanted, rtol=0, atol=error, equal_nan=True)
    return np.array_equal(got, wanted)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    model, feeds, outputs = random_case(seed)
    print(onnx.printer.to_text(model), {name: x.shape for name, x in feeds.items()})
    options = braze.SessionOptions(intra_op_num_threads=1 + seed % 2)
    results = braze.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    for i, (got, output) in enumerate(zip(results, outputs, strict=True)):
        if not agrees(got, output.array, output.error):
            print(output.name, "is", got, "but the reference evaluator has", output.array)
            assert agrees(got, second_opinion(model, feeds)[i], output.error), output.name
