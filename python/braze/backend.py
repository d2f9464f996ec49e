"""Braze as an `onnx.backend`. This module needs the `onnx` package."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend.base import Backend, BackendRep, namedtupledict

from braze import Error, InferenceSession, SessionOptions


class BrazeRep(BackendRep):
    """A compiled model."""

    def __init__(self, session: InferenceSession) -> None:
        self.session = session
        self._outputs = namedtupledict("Outputs", [port.name for port in session.get_outputs()])

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Takes the inputs by name or in order, or the only one as it is."""
        if not isinstance(inputs, Mapping):
            names = [port.name for port in self.session.get_inputs()]
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(values) > len(names):
                raise Error(f"got {len(values)} inputs, but the model takes {names}")
            inputs = dict(zip(names, values, strict=False))
        return self._outputs(*self.session.run(None, inputs))


class BrazeBackend(Backend):
    """The keyword `sess_options` passes a `SessionOptions` on to the session."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        """Whether `device` is the CPU."""
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(
        cls,
        model: onnx.ModelProto,
        device: str = "CPU",
        sess_options: SessionOptions | None = None,
        **_: Any,
    ) -> BrazeRep:
        """Compiles `model`."""
        if not cls.supports_device(device):
            raise Error(f"Braze cannot run on the device {device!r}")
        return BrazeRep(InferenceSession(model.SerializeToString(), sess_options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[Any] | None = None,  # noqa: ARG003
        **options: Any,
    ) -> tuple[Any, ...]:
        """Runs one node on tensors, at the keyword `opset_version` or else the newest."""
        helper = onnx.helper
        feeds = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opset = helper.make_opsetid(
            "", options.get("opset_version", onnx.defs.onnx_opset_version())
        )
        graph = helper.make_graph([node], node.op_type, declared, results)
        return cls.run_model(
            helper.make_model(graph, opset_imports=[opset]), feeds, device, **options
        )


is_compatible = BrazeBackend.is_compatible
prepare = BrazeBackend.prepare
run_model = BrazeBackend.run_model
run_node = BrazeBackend.run_node
supports_device = BrazeBackend.supports_device
