"""onnxruntime's names for the C++ session."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from braze import _core

Provider = str | tuple[str, Mapping[str, Any]]


@dataclass(slots=True)
class SessionOptions:
    """How to compile and run a model."""

    intra_op_num_threads: int = 0
    """0 means as many as the affinity mask and the CPU quota allow."""

    target: str = "host"
    """Or a family that this machine can run: "avx512", "avx2" or "neon"."""


@dataclass(frozen=True)
class NodeArg:
    """An input or an output as the model declares it."""

    name: str
    type: str
    shape: list[int | str | None]


def get_available_providers() -> list[str]:
    """The devices that Braze can run on."""
    return ["CPUExecutionProvider"]


def _check_providers(providers: Sequence[Provider]) -> None:
    if isinstance(providers, str):
        raise _core.Error(f"providers must be a list, as in [{providers!r}]")
    names = [provider if isinstance(provider, str) else provider[0] for provider in providers]
    available = get_available_providers()
    if lacking := [name for name in names if name not in available]:
        message = f"Braze lacks the providers {lacking}: it has {available}"
        if lacking == names:
            raise _core.Error(message)
        warnings.warn(message, stacklevel=3)


def _node_arg(port: _core.Port) -> NodeArg:
    return NodeArg(
        port.name, port.type, port.shape if port.shape and "seq" not in port.type else []
    )


class InferenceSession(_core.Session):
    """A compiled ONNX model. Any number of threads may call `run` at once."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
    ) -> None:
        _check_providers(providers or [])
        self._options = replace(sess_options or SessionOptions())
        self._model = (
            bytes(path_or_bytes)
            if isinstance(path_or_bytes, bytes | bytearray | memoryview)
            else Path(path_or_bytes).absolute()
        )
        super().__init__(self._model, self._options.intra_op_num_threads, self._options.target)

    def get_inputs(self) -> list[NodeArg]:
        """The inputs that have no default."""
        return [_node_arg(port) for port in self._inputs if not port.has_default]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs that have a default, which a feed overrides for one run."""
        return [_node_arg(port) for port in self._inputs if port.has_default]

    def get_outputs(self) -> list[NodeArg]:
        """The outputs, in the order that `run` returns them."""
        return [_node_arg(port) for port in self._outputs]

    def get_providers(self) -> list[str]:
        """The devices that this session runs on."""
        return get_available_providers()

    def __reduce__(self) -> tuple[Any, ...]:
        return InferenceSession, (self._model, self._options)
