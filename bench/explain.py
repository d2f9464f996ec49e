"""Runs `braze explain` on a case's own inputs: `python -m bench.explain CASE [its options]`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

import braze
from bench.cases import Case, choose


def explain(case: Case, options: list[str]) -> str:
    model, feeds = case.model(), case.feeds()
    if not isinstance(model, Path):
        raise SystemExit(f"{case.name} is no ONNX model")
    taken = [value.name for value in onnx.load(model, load_external_data=False).graph.input]
    command = [str(Path(braze.__file__).with_name("braze")), "explain", str(model), *options]
    with tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(feeds.keys() & taken):
            np.save(f"{folder}/{number}.npy", feeds[name])
            command += ["--input", f"{name}={folder}/{number}.npy"]
        return subprocess.check_output(command, text=True)


if __name__ == "__main__":
    for chosen in choose(sys.argv[1:2]):
        print(explain(chosen, sys.argv[2:]))
