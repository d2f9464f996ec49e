"""The dtypes of arrays, which are NumPy's, and the array API standard's questions about them."""

import importlib
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from braze import _arrays
from braze._arrays import array

# fmt: off
__all__ = [
    "bool_", "can_cast", "finfo", "float16", "float32", "float64", "iinfo", "int8", "int16",
    "int32", "int64", "isdtype", "result_type", "uint8", "uint16", "uint32", "uint64",
]
# fmt: on

int8, int16, int32, int64 = map(np.dtype, ["i1", "i2", "i4", "i8"])
uint8, uint16, uint32, uint64 = map(np.dtype, ["u1", "u2", "u4", "u8"])
float16, float32, float64 = map(np.dtype, ["f2", "f4", "f8"])
bool_ = np.dtype(bool)


def _ml_dtypes() -> Any:
    """It takes 8 MB, so it is loaded only when it is needed."""
    return importlib.import_module("ml_dtypes")


def _bfloat16() -> np.dtype:
    dtype: np.dtype = np.dtype(_ml_dtypes().bfloat16)
    return dtype


def _dtype(like: array | DTypeLike) -> np.dtype:
    return like.dtype if isinstance(like, array) else np.dtype(like)


def finfo(type: array | DTypeLike) -> Any:
    info = _ml_dtypes().finfo(_dtype(type))
    numbers = {
        name: float(getattr(info, name)) for name in ["eps", "max", "min", "smallest_normal"]
    }
    return SimpleNamespace(bits=info.bits, dtype=_dtype(type), **numbers)


def iinfo(type: array | DTypeLike) -> Any:
    return _ml_dtypes().iinfo(_dtype(type))


def result_type(*arrays_and_dtypes: Any) -> np.dtype:
    values = array | _arrays.Size | np.ndarray | int | float
    return _arrays._result_type(
        [x if isinstance(x, values) else np.zeros((), x) for x in arrays_and_dtypes]
    )


def can_cast(from_: array | DTypeLike, to: DTypeLike) -> bool:
    """Whether promotion keeps the kind and leads to `to`."""
    kinds = ["bool", "integral", "real floating"]
    is_alike = any(isdtype(_dtype(from_), kind) and isdtype(to, kind) for kind in kinds)
    return is_alike and result_type(_dtype(from_), to) == to


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return bool(np.dtype(dtype) == np.dtype(kind))
    return np.isdtype(float32 if np.dtype(dtype).name == "bfloat16" else np.dtype(dtype), kind)
