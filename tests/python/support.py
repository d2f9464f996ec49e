"""Small models written in ONNX's text syntax, and ways to run Braze from outside."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

import braze

ROOT = Path(__file__).parents[2]
COMMAND = Path(braze.__file__).with_name("braze")
HEADER = '<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3, "acme" : 1]>\n'


def model(graph, **weights):
    result = onnx.parser.parse_model(HEADER + "graph " + graph)
    result.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())
    return result


def saved(path, graph, **weights):
    onnx.save(model(graph, **weights), path)
    return path


def session(graph, threads=1, **weights):
    options = braze.SessionOptions(intra_op_num_threads=threads)
    return braze.InferenceSession(model(graph, **weights).SerializeToString(), options)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def small_integers(*shape):
    """Floats whose sums of products are exact in any order."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)


def run_python(script, *arguments, **options):
    """Runs a script in a process of its own, which must succeed, and returns what it printed."""
    start = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", start + textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def resident_mb():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
