"""Compiles ONNX models to machine code and runs them, behind onnxruntime's interface."""

from braze._core import Error, InternalError, __version__
from braze._session import InferenceSession, NodeArg, SessionOptions, get_available_providers

__all__ = [
    "Error",
    "InferenceSession",
    "InternalError",
    "NodeArg",
    "SessionOptions",
    "__version__",
    "get_available_providers",
]
