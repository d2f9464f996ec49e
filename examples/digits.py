"""Trains a small digit classifier, saves it as ONNX, and runs it with Braze.

Usage: python digits.py [where to save the model]
"""

import sys
import time
from pathlib import Path

import numpy as np
import onnx
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import braze

NETWORK = """
<ir_version: 10, opset_import: ["" : 21]>
digits (float[batch, 64] pixels) => (float[batch, 10] odds) {
  sums = Gemm(pixels, w0, b0)
  hidden = Relu(sums)
  scores = Gemm(hidden, w1, b1)
  odds = Softmax(scores)
}
"""


def save(network: MLPClassifier, path: Path) -> None:
    """Writes the trained weights into the ONNX graph above."""
    model = onnx.parser.parse_model(NETWORK)
    weights = zip(["w0", "w1", "b0", "b1"], network.coefs_ + network.intercepts_, strict=True)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, name) for name, w in weights)
    onnx.save(model, path)


def show(images: np.ndarray, odds: np.ndarray) -> None:
    """Draws the images side by side, each above the digit that was read in it."""
    for rows in images.reshape(-1, 8, 8).transpose(1, 0, 2):
        print(*("".join(" .+#@"[int(pixel * 4)] for pixel in row) for row in rows), sep="    ")
    print(*(f"{row.argmax()}: {row.max():4.0%} " for row in odds), sep="    ")


def main(path: Path) -> None:
    pixels, digits = load_digits(return_X_y=True)
    pixels = pixels.astype(np.float32) / 16
    seen, unseen, seen_digits, unseen_digits = train_test_split(pixels, digits, random_state=0)
    network = MLPClassifier([64], learning_rate_init=0.01, random_state=0).fit(seen, seen_digits)
    save(network, path)
    print(f"Trained a classifier on {len(seen)} handwritten digits, and saved it as {path}.")

    start = time.perf_counter()
    session = braze.InferenceSession(path)
    compiled = time.perf_counter()
    (odds,) = session.run(None, {"pixels": unseen})
    done = time.perf_counter()

    print(f"Braze compiled it in {(compiled - start) * 1e3:.0f} ms,", end=" ")
    print(f"and read {len(unseen)} new digits in {(done - compiled) * 1e3:.2f} ms:\n")
    show(unseen[:6], odds[:6])
    print(f"\n{np.mean(odds.argmax(axis=1) == unseen_digits):.1%} are right.", end=" ")
    difference = np.abs(odds - network.predict_proba(unseen)).max()
    print(f"The odds are within {difference:.0e} of scikit-learn's own.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "digits.onnx"))
