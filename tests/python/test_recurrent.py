"""RNN, GRU and LSTM, against onnxruntime."""

import numpy as np
import pytest
from one_node import build, check, run, run_peer
from support import normal

import braze

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
HIDDEN = 7


def layer(op, steps, directions=1, lengths=None):
    width = GATES[op] * HIDDEN
    weights = [normal(directions, width, 5), normal(directions, width, HIDDEN) / 3]
    state = normal(directions, 3, HIDDEN)
    inputs = [normal(steps, 3, 5), *weights, normal(directions, 2 * width), lengths, state]
    return inputs + ([-state, normal(directions, 3 * HIDDEN)] if op == "LSTM" else [])


def settings(op):
    return {"hidden_size": HIDDEN, "outputs": 3 if op == "LSTM" else 2}


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("steps", "lengths"), [(1, None), (6, None), (6, np.int32([6, 1, 4]))])
def test_layers(op, direction, steps, lengths):
    inputs = layer(op, steps, 1 + (direction == "bidirectional"), lengths)
    check(op, *inputs, direction=direction, **settings(op))


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"clip": 0.5}),
        ("LSTM", {"input_forget": 1}),
        ("RNN", {"activations": ["LeakyRelu"], "activation_alpha": [0.25]}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "Softsign", "ScaledTanh"],
                "activation_alpha": [0.25, 2.0],
                "activation_beta": [0.5, 0.75],
            },
        ),
    ],
)
def test_options(op, attributes):
    check(op, *layer(op, 4), **attributes, **settings(op))


def test_batch_first():
    x, w, r, b, _, h = layer("GRU", 4, 2)
    options = {"direction": "bidirectional", **settings("GRU")}
    y, last = run_peer(*build("GRU", [x, w, r, b, None, h], **options))
    wanted = [y.transpose(2, 0, 1, 3), last.swapaxes(0, 1)]
    check(
        "GRU", x.swapaxes(0, 1), w, r, b, None, h.swapaxes(0, 1), layout=1, wanted=wanted, **options
    )


def test_no_steps_keep_the_state():
    inputs = layer("RNN", 0)
    wanted = [np.zeros((0, 1, 3, HIDDEN), np.float32), inputs[5]]
    check("RNN", *inputs, wanted=wanted, **settings("RNN"))


def test_length_past_the_last_step():
    with pytest.raises(braze.Error, match="past the last step"):
        run("RNN", *layer("RNN", 2, lengths=np.int32([1, 3, 2])), **settings("RNN"))
