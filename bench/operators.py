"""Times each operator alone beside onnxruntime, on one thread, at a small and a large size."""

import argparse
import functools
import re
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

import braze
from bench.cases import Feeds, integers, normal
from bench.race import distance
from bench.report import print_heading, print_row

SIZES = {"small": (4, 6, 8), "large": (48, 57, 300)}
HEADER = '<ir_version: 10, opset_import: ["" : %s, "ai.onnx.ml" : 3, "com.microsoft" : 1]>'


@functools.cache
def operands(c: int, s: int, n: int) -> tuple[Feeds, Feeds]:
    """What operators.txt may name, for `c` channels of `s` by `s` and for `n` rows."""
    image = normal(2, c, s, s)
    other = image[::-1].copy()
    corners = np.abs(normal(1, n, 2)) * s / 4
    fed = {
        "x": image,
        "y": other,
        "half": image.astype(np.float16),
        "unit": np.abs(np.tanh(image)) * 0.9 + 0.05,
        "big": np.abs(image) + 1,
        "p": image > 0,
        "q": other > 0,
        "i": integers(100, 2, c, s, s).astype(np.int32),
        "j": 1 + integers(7, 2, c, s, s).astype(np.int32),
        "u": integers(8, 2, c, s, s).astype(np.uint8),
        "m": normal(n, n),
        "vector": normal(n * n),
        "bytes": integers(256, n, n).astype(np.uint8),
        "rows": integers(n, n),
        "cells": integers(n, n, n),
        "pairs": integers(n, 4 * n, 2),
        "updates": normal(4 * n),
        "keep": integers(2, n) > 0,
        "tokens": normal(2, s, 4 * c),
        "steps": normal(s, 2, 4 * c),
        "heads": normal(2, 4, s, c),
        "lengths": np.array([s, s // 2]),
        "grid": np.tanh(normal(2, s, s, 2)),
        "theta": normal(2, 2, 3),
        "offsets": normal(2, 18, s - 2, s - 2),
        "squares": normal(n, 3, 3),
        "signal": normal(2, n * 64, 1),
        "frames": normal(s, 256, 1),
        "boxes": np.concatenate([corners, corners + s / 3], axis=2),
        "scores": normal(1, 2, n),
        "rois": np.concatenate([corners[0, :c], corners[0, :c] + s / 3], axis=1),
        "owners": integers(2, c),
        "count": np.array(n * n),
        "words": np.array([f"Word {k % 9}" for k in range(n)], object),
    }
    constant = {
        "w": normal(c, c, 3, 3) / c,
        "point": normal(c, c, 1, 1),
        "depthwise": normal(c, 1, 3, 3),
        "byte_filters": integers(64, c, c, 3, 3).astype(np.uint8),
        "dense": normal(n, n),
        "byte_dense": integers(64, n, n).astype(np.uint8),
        "bias": normal(n),
        "gain": np.abs(normal(c)) + 1,
        "slope": normal(c, 1, 1),
        "width": normal(4 * c),
        "angles": normal(2, s, c // 2),
        "zero": np.array(0),
        "one": np.array(1),
        "hop": np.array(32),
        "frame": np.array(128),
        "size": np.array(n),
        "tenth": np.array(0.1, np.float32),
        "middle": np.array(128, np.uint8),
        "off_on": np.array([0, 1], np.float32),
        "twice": np.array([1, 1, 2, 2], np.float32),
        "shape": np.array([2, c, s, s]),
        "margins": np.array([0, 0, 1, 2, 0, 0, 2, 1]),
        "repeats": np.array([2, 1, 1, 2]),
        "first": np.array([0]),
        "second": np.array([1]),
        "last": np.array([-1]),
        "two": np.array([2]),
        "five": np.array([5]),
        "spatial": np.array([2, 3]),
    }
    for name, gates in {"rnn": 1, "gru": 3, "lstm": 4}.items():
        constant[f"{name}_w"] = normal(1, gates * 2 * c, 4 * c) / c
        constant[f"{name}_r"] = normal(1, gates * 2 * c, 2 * c) / c
    return fed, constant


def one_node(call: str, size: str) -> tuple[bytes, Feeds]:
    fed, constant = operands(*SIZES[size])
    channels = SIZES[size][0]
    call, _, opset = call.partition(" # ")  # Where onnxruntime lacks the newest version.
    call = call.replace("CHANNELS", str(channels)).replace("HIDDEN", str(2 * channels))
    body = call if call.startswith("z") else f"z = {call}"
    model = onnx.parser.parse_model(f"{HEADER % (opset or 23)} one () => (z) {{ {body} }}")
    names = {name for node in model.graph.node for name in node.input}
    for name in names & constant.keys():
        model.graph.initializer.append(onnx.numpy_helper.from_array(constant[name], name))
    feeds = {name: fed[name] for name in names & fed.keys()}
    for name, array in feeds.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, array.shape))
    return model.SerializeToString(), feeds


def median_seconds(session: Any, feeds: Feeds) -> float:
    samples: list[float] = []
    end = time.perf_counter() + 0.005
    while (start := time.perf_counter()) < end or len(samples) < 2:
        session.run(None, feeds)
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def speedup(call: str, size: str) -> float:
    """Zero for an answer that differs."""
    model, feeds = one_node(call, size)
    sessions = []
    for engine in braze, onnxruntime:
        options = engine.SessionOptions()
        options.intra_op_num_threads = 1
        sessions.append(engine.InferenceSession(model, options))
    got, wanted = (session.run(None, feeds) for session in sessions)
    if not call.startswith("Random") and distance(got, wanted) > 1e-3:
        return 0
    rounds = [[median_seconds(session, feeds) for session in sessions] for _ in range(3)]
    return statistics.median(theirs / ours for ours, theirs in rounds)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.operators", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="that the lines to time must match")
    pattern = parser.parse_args().pattern
    onnxruntime.set_default_logger_severity(3)
    lines = Path(__file__).with_name("operators.txt").read_text().splitlines()
    print_heading("Operator", *SIZES)
    rows = []
    for call in filter(re.compile(pattern).search, filter(None, lines)):
        rows.append([speedup(call, size) for size in SIZES])
        print_row(call, *(f"{ratio:.2f}x" if ratio else "wrong" for ratio in rows[-1]))
    for size, ratios in zip(SIZES, zip(*rows, strict=True), strict=True):
        mean = statistics.geometric_mean(filter(None, ratios))
        slower = sum(ratio < 1 for ratio in ratios)
        print(f"\n{size}: {mean:.2f}x as a geometric mean; {slower} of {len(ratios)} are slower.")


if __name__ == "__main__":
    main()
