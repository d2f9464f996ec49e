"""Random graphs of the core operators, against ONNX's reference evaluator and onnxruntime.

Each of those is wrong now and then, so an answer is right if it agrees with either.
BRAZE_RANDOM_GRAPHS=20000 runs that many graphs, and BRAZE_FIRST_SEED says where to start.
"""

import os

import numpy as np
import onnx
import pytest
from random_graphs import Builder, second_opinion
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


def inside(op, model):
    """The same computation in a region that captures its operands: a branch, or a loop's trip."""
    graph, helper = model.graph, onnx.helper
    nodes, outputs = list(graph.node), list(graph.output)
    names = [output.name + "_outer" for output in outputs]
    if op == "If":
        body = helper.make_graph(nodes, "body", [], outputs)
        nodes = [helper.make_node("If", ["enters"], names, then_branch=body, else_branch=body)]
    else:
        header = [helper.make_empty_tensor_value_info(name) for name in ("trip", "goes")]
        body = helper.make_graph(nodes, "body", header, [header[1], *outputs])
        stacked = [output.name + "_stacked" for output in outputs]
        nodes = [
            helper.make_node("Constant", [], ["last"], value_int=1),
            helper.make_node("Constant", [], ["trips"], value_int=2),
            helper.make_node("Loop", ["trips", "enters"], stacked, body=body),
            *(
                helper.make_node("Gather", [x, "last"], [y])
                for x, y in zip(stacked, names, strict=True)
            ),
        ]
    inputs = [*graph.input, helper.make_tensor_value_info("enters", onnx.TensorProto.BOOL, [])]
    outputs = map(helper.make_empty_tensor_value_info, names)
    outer = helper.make_graph(nodes, "outer", inputs, outputs, graph.initializer)
    return helper.make_model(outer, opset_imports=model.opset_import)


def agrees(got, wanted, error):
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return False
    if error:
        return np.allclose(got, wanted, rtol=0, atol=error, equal_nan=True)
    return np.array_equal(got, wanted, equal_nan=got.dtype.kind == "f")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    model, feeds, outputs = random_case(seed)
    region = {3: "If", 4: "Loop"}.get(seed % 5)
    tested = inside(region, model) if region else model
    print(onnx.printer.to_text(tested), {name: x.shape for name, x in feeds.items()})
    options = braze.SessionOptions(intra_op_num_threads=1 + seed % 2)
    session = braze.InferenceSession(tested.SerializeToString(), options)
    results = session.run(None, feeds | {"enters": True} if region else feeds)
    for i, (got, output) in enumerate(zip(results, outputs, strict=True)):
        if not agrees(got, output.array, output.error):
            print(output.name, "is", got, "but the reference evaluator has", output.array)
            assert agrees(got, second_opinion(model, feeds)[i], output.error), output.name
