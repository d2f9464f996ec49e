"""Compiles ONNX models and array programs to machine code, and runs them."""

# ruff: noqa: F401, F403
from math import e, inf, nan, pi

import numpy as _np

from braze import _dtypes, random
from braze._arrays import *
from braze._core import Error, InternalError, __version__
from braze._dtypes import *
from braze._dtypes import bool_ as bool
from braze._language import Generation, LanguageModel, generate
from braze._session import InferenceSession, NodeArg, SessionOptions, get_available_providers
from braze._standard import *
from braze._transforms import *

newaxis = None
__array_api_version__ = "2024.12"


def __getattr__(name: str) -> _np.dtype:
    if name == "bfloat16":
        return _dtypes._bfloat16()
    raise AttributeError(f"module 'braze' has no attribute {name!r}")
