"""The back end of `torch.compile(model, backend="braze")`, for inference."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from braze._arrays import array
from braze._core import Error
from braze._session import InferenceSession, SessionOptions


def _is_weight(value: Any) -> bool:
    """Dynamo marks a module's parameters and buffers so."""
    return isinstance(value, torch.nn.Parameter) or hasattr(value, "_dynamo_static_input_type")


class _Exported:
    """A graph of Dynamo's as a session, whose weights are constants."""

    def __init__(self, graph: Any, args: Sequence[Any], examples: Sequence[Any]) -> None:
        is_tensor = [isinstance(x, torch.Tensor) for x in args]
        self.fed = [i for i, x in enumerate(args) if is_tensor[i] and not _is_weight(x)]
        # An integer that is a size of a fed tensor is read from that.
        sizes = {
            str(n): (k, axis)
            for k, i in enumerate(self.fed)
            for axis, n in enumerate(examples[i].shape)
            if isinstance(n, torch.SymInt)
        }
        read = {
            i: sizes[str(x)] for i, x in enumerate(examples) if not is_tensor[i] and str(x) in sizes
        }
        self.fixed = {i: x for i, x in enumerate(args) if i not in self.fed and i not in read}
        self.stamp = self._stamp(args)
        fed, fixed = self.fed, self.fixed

        class Whole(torch.nn.Module):  # type: ignore[misc]
            def forward(self, tensors: list[Any]) -> Any:
                values = fixed | dict(zip(fed, tensors, strict=True))
                values |= {i: tensors[k].shape[axis] for i, (k, axis) in read.items()}
                return graph(*(values[i] for i in range(len(values))))

        free = [
            {
                axis: torch.export.Dim.AUTO
                for axis, n in enumerate(examples[i].shape)
                if isinstance(n, torch.SymInt)
            }
            for i in fed
        ]
        self.names = [f"input_{i}" for i in fed]
        inputs = ([args[i].detach().clone() for i in fed],)
        with tempfile.TemporaryDirectory() as folder, torch.no_grad():
            program = torch.export.export(Whole().eval(), inputs, dynamic_shapes=(free,))
            if program.run_decompositions({}).graph_signature.user_inputs_to_mutate:
                raise Error("the braze back end cannot run a graph that writes to its inputs")
            path = Path(folder, "model.onnx")
            torch.onnx.export(program, (), path, input_names=self.names, verbose=False)
            self.session = InferenceSession(
                path, SessionOptions(intra_op_num_threads=torch.get_num_threads())
            )

    def _stamp(self, args: Sequence[Any]) -> list[Any]:
        """What changes when a weight is replaced or written."""
        values = (args[i] for i in self.fixed)
        return [(x.data_ptr(), x._version) if isinstance(x, torch.Tensor) else x for x in values]

    def fits(self, args: Sequence[Any]) -> bool:
        return self._stamp(args) == self.stamp

    def run(self, args: Sequence[Any]) -> list[Any]:
        feeds = {name: args[i].detach() for name, i in zip(self.names, self.fed, strict=True)}
        results = self.session.run(None, feeds)
        return [
            torch.from_numpy(x)
            if x.flags.writeable and x.dtype.kind != "V"
            else torch.from_dlpack(array(x))
            for x in results
        ]


def backend(graph: Any, _example_inputs: Sequence[Any]) -> Callable[..., list[Any]]:
    """Exports `graph` to ONNX when it first runs, and again for other weights."""
    examples = [node.meta["example_value"] for node in graph.graph.find_nodes(op="placeholder")]
    exports: list[_Exported] = []

    def run(*args: Any) -> list[Any]:
        found = next((export for export in exports if export.fits(args)), None)
        if found is None:
            found = _Exported(graph, args, examples)
            # Those for weights that have since been written will never fit again.
            exports[:] = [
                found,
                *(e for e in exports[:63] if e.fits([e.fixed.get(i) for i in range(len(args))])),
            ]
        return found.run(args)

    return run
