"""Trains a small network on scikit-learn's digits, with one compiled function for a step."""

from itertools import pairwise

import numpy as np
from sklearn.datasets import load_digits

import braze as bz

Layers = list[list[bz.array]]


def predict(layers: Layers, x: bz.array) -> bz.array:
    for weight, bias in layers[:-1]:
        x = bz.relu(x @ weight + bias)
    return x @ layers[-1][0] + layers[-1][1]


def loss(layers: Layers, x: bz.array, labels: bz.array) -> bz.array:
    return -bz.take_along_axis(bz.log_softmax(predict(layers, x)), labels[:, None]).mean()


@bz.compile
def step(layers: Layers, x: bz.array, labels: bz.array) -> tuple[Layers, bz.array]:
    value, gradients = bz.value_and_grad(loss)(layers, x, labels)
    pairs = zip(layers, gradients, strict=True)
    return [[w - 0.3 * g for w, g in zip(*pair, strict=True)] for pair in pairs], value


def main() -> None:
    images, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(digits))
    x, labels = bz.array(images[order] / 16, bz.float32), bz.array(digits[order])
    keys = bz.random.split(bz.random.key(0))
    layers = [
        [bz.random.normal(shape, key=key) * shape[0] ** -0.5, bz.zeros(shape[1])]
        for key, shape in zip(keys, pairwise([64, 96, 10]), strict=True)
    ]
    batches = [(x[i : i + 100], labels[i : i + 100]) for i in range(0, 1500, 100)]
    for _ in range(40):
        for batch in batches:
            layers, value = step(layers, *batch)
    accuracy = (predict(layers, x[1500:]).argmax(1) == labels[1500:]).mean()
    print(f"loss {value:.3f}, accuracy on other digits {accuracy:.3f}")


if __name__ == "__main__":
    main()
