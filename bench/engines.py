"""Each engine behind one interface, set up to compute what the model asks for and no less."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any


@dataclass
class Loaded:
    inputs: list[str]
    outputs: list[str]
    run: Callable[[dict[str, Any]], Any]


def like_onnxruntime(module: Any, model: Path, threads: int) -> Loaded:
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    if module.__name__ == "onnxruntime":
        options.log_severity_level = 3  # Or it warns on each run of a model with stale shapes.
    session = module.InferenceSession(str(model), options)
    ports = session.get_inputs(), session.get_outputs()
    inputs, outputs = ([value.name for value in values] for values in ports)
    return Loaded(inputs, outputs, partial(session.run, None))


def openvino(module: Any, model: Path, threads: int) -> Loaded:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # Left alone, it computes float32 models in bfloat16 on CPUs that have it.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    compiled = module.Core().compile_model(str(model), "CPU", settings)
    request = compiled.create_infer_request()
    ports = compiled.inputs, compiled.outputs
    inputs, outputs = ([value.any_name for value in values] for values in ports)
    return Loaded(inputs, outputs, lambda feeds: request.infer(feeds, share_inputs=True).to_tuple())


def loader(engine: str) -> Callable[[Path, int], Loaded]:
    """Imports `engine`, and returns its function of a model and a thread count."""
    load = openvino if engine == "openvino" else like_onnxruntime
    return partial(load, importlib.import_module(engine))
