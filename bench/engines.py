"""Each engine behind one interface, set up to compute what the model asks for and no less."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

Program = Callable[..., Any]
Model = Path | Program


@dataclass
class Loaded:
    inputs: list[str]
    outputs: list[str]
    run: Callable[[dict[str, Any]], Any]
    convert: Callable[[Any], Any] = lambda array: array  # Of each input, before the timing.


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


def traced(module: Any, program: Program) -> Loaded:
    """A compiled array program, which is run to its end. Threads follow the affinity mask."""
    finish: Callable[[Any], Any] = tuple
    if module.__name__ == "numpy":
        function, convert = partial(program, module), module.float64
    elif module.__name__ == "jax":
        function, convert = module.jit(partial(program, module.numpy)), module.numpy.asarray
        finish = module.block_until_ready
    elif module.__name__ == "torch":
        names = SimpleNamespace(**vars(module) | {"max": module.amax})
        function, convert = module.compile(partial(program, names)), module.tensor
    else:  # Braze and MLX
        function = module.compile(lambda *arrays: program(module, *arrays))
        convert, finish = module.array, module.eval

    def run(feeds: dict[str, Any]) -> Any:
        finish(results := function(*feeds.values()))
        return results

    return Loaded(list(inspect.signature(program).parameters)[1:], [], run, convert)


def loader(engine: str) -> Callable[[Model, int], Loaded]:
    """Imports `engine`, and returns its function of a model and a thread count."""
    module = importlib.import_module(engine)
    load = openvino if engine == "openvino" else like_onnxruntime
    return lambda m, threads: load(module, m, threads) if isinstance(m, Path) else traced(module, m)
