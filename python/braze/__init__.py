"""Compiles ONNX models to machine code and runs them, behind onnxruntime's interface."""

from braze._core import Error, InternalError, __version__
from braze._language import Generation, LanguageModel, generate
from braze._session import InferenceSession, NodeArg, SessionOptions, get_available_providers

__all__ = [
    "Error",
    "Generation",
    "InferenceSession",
    "InternalError",
    "LanguageModel",
    "NodeArg",
    "SessionOptions",
    "__version__",
    "generate",
    "get_available_providers",
]
