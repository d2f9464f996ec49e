"""The functions whose signatures in the array API standard are not those that they have in C++."""

import math
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from braze import _arrays as a
from braze._arrays import array
from braze._core import Error

# fmt: off
__all__ = [
    "arange", "asarray", "astype", "broadcast_arrays", "cumulative_prod", "cumulative_sum",
    "custom", "diff", "einsum", "empty", "empty_like", "eye", "from_dlpack", "full", "full_like",
    "linspace", "load", "meshgrid", "nonzero", "ones", "ones_like", "prod", "save", "searchsorted",
    "sum", "tensordot", "unique_all", "unique_counts", "unique_inverse", "unique_values",
    "zeros", "zeros_like",
]
# fmt: on

Shape = int | Sequence[int]
Axes = int | Sequence[int] | None
Type = DTypeLike | None
Device = str | None


def _on(device: Device, x: array) -> array:
    return x if device is None else x.to_device(device)


def _or(dtype: Type, default: DTypeLike) -> DTypeLike:
    return default if dtype is None else dtype


def asarray(obj: Any, dtype: Type = None, device: Device = None, copy: bool | None = None) -> array:
    """Elements that are not Braze's are always copied, since an array is computed later."""
    if not copy and isinstance(obj, array) and _or(dtype, obj.dtype) == obj.dtype:
        return _on(device, obj)
    if copy is False:
        raise ValueError("this needs a copy")
    return _on(device, array(obj, dtype))


def from_dlpack(x: Any, device: Device = None, copy: bool | None = None) -> array:
    return asarray(x, None, device, copy)


def astype(x: ArrayLike, dtype: DTypeLike, copy: bool = True, device: Device = None) -> array:  # noqa: ARG001
    return asarray(x, dtype, device)


def full(shape: Shape, fill_value: ArrayLike, dtype: Type = None, device: Device = None) -> array:
    return _on(device, a._full(shape, asarray(fill_value, dtype)))


def zeros(shape: Shape, dtype: Type = None, device: Device = None) -> array:
    return full(shape, 0, _or(dtype, np.float32), device)


def ones(shape: Shape, dtype: Type = None, device: Device = None) -> array:
    return full(shape, 1, _or(dtype, np.float32), device)


def full_like(
    x: ArrayLike, fill_value: ArrayLike, dtype: Type = None, device: Device = None
) -> array:
    x = asarray(x)
    return full(x.shape, fill_value, _or(dtype, x.dtype), device)


def zeros_like(x: ArrayLike, dtype: Type = None, device: Device = None) -> array:
    return full_like(x, 0, dtype, device)


def ones_like(x: ArrayLike, dtype: Type = None, device: Device = None) -> array:
    return full_like(x, 1, dtype, device)


empty, empty_like = zeros, zeros_like


def arange(
    start: Any, stop: Any = None, step: Any = 1, dtype: Type = None, device: Device = None
) -> array:
    if stop is None:
        start, stop = 0, start
    if step == 0 or not any(isinstance(x, float | np.floating) for x in (start, stop, step)):
        return _on(device, a._arange(start, stop, operator.index(step), _or(dtype, np.int64)))
    steps = a._arange(0, math.ceil((stop - start) / step), 1, np.float64)
    return asarray(start + steps * step, _or(dtype, np.float32), device)


def linspace(
    start: float,
    stop: float,
    num: int,
    dtype: Type = None,
    device: Device = None,
    endpoint: bool = True,
) -> array:
    return _on(device, a._linspace(start, stop, num, _or(dtype, np.float32), endpoint))


def eye(
    n_rows: int, n_cols: int | None = None, k: int = 0, dtype: Type = None, device: Device = None
) -> array:
    return _on(
        device, a._eye(n_rows, n_rows if n_cols is None else n_cols, k, _or(dtype, np.float32))
    )


def broadcast_arrays(*arrays: ArrayLike) -> list[array]:
    return a._broadcast_arrays(arrays)


def meshgrid(*arrays: ArrayLike, indexing: str = "xy") -> list[array]:
    if indexing not in ("xy", "ij"):
        raise Error(f'indexing must be "xy" or "ij", not {indexing!r}')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shapes = [[-1 if i == axis else 1 for i in range(len(axes))] for axis in axes]
    return broadcast_arrays(*map(a.reshape, arrays, shapes))


def _totals(fold: Callable[..., array]) -> Callable[..., array]:
    def total(x: ArrayLike, axis: Axes = None, keepdims: bool = False, dtype: Type = None) -> array:
        return asarray(fold(asarray(x, dtype), axis, keepdims), dtype)

    return total


def _running(fold: Callable[..., array], identity: int) -> Callable[..., array]:
    def running(
        x: ArrayLike, axis: int | None = None, dtype: Type = None, include_initial: bool = False
    ) -> array:
        x = asarray(x, dtype)
        if axis is None and x.ndim > 1:
            raise Error(f"an array of {x.ndim} axes needs an axis")
        x = asarray(fold(x, axis), dtype)
        if not include_initial:
            return x
        return a.pad(x, [(int(i == (axis or 0) % x.ndim), 0) for i in range(x.ndim)], identity)

    return running


sum, prod = _totals(a.sum), _totals(a.prod)
cumulative_sum, cumulative_prod = _running(a.cumsum, 0), _running(a.cumprod, 1)


def diff(
    x: ArrayLike,
    axis: int = -1,
    n: int = 1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> array:
    first = a.take(x, np.zeros(1, int), axis) if np.isscalar(prepend) or np.isscalar(append) else x
    parts = [
        full_like(first, y) if np.isscalar(y) else y for y in (prepend, x, append) if y is not None
    ]
    return a._diff(a.concat(parts, axis), axis, n)


def nonzero(x: ArrayLike) -> tuple[array, ...]:
    return tuple(a._nonzero(x))


def searchsorted(
    x1: ArrayLike, x2: ArrayLike, side: str = "left", sorter: ArrayLike | None = None
) -> array:
    if side not in ("left", "right"):
        raise Error(f'side must be "left" or "right", not {side!r}')
    return a._searchsorted(x1 if sorter is None else a.take(x1, sorter), x2, side == "right")


class UniqueAll(NamedTuple):
    values: array
    indices: array
    inverse_indices: array
    counts: array


class UniqueCounts(NamedTuple):
    values: array
    counts: array


class UniqueInverse(NamedTuple):
    values: array
    inverse_indices: array


def unique_all(x: ArrayLike) -> UniqueAll:
    return UniqueAll(*a._unique_all(x))


def unique_counts(x: ArrayLike) -> UniqueCounts:
    return UniqueCounts(*unique_all(x)[::3])


def unique_inverse(x: ArrayLike) -> UniqueInverse:
    return UniqueInverse(*unique_all(x)[::2])


def unique_values(x: ArrayLike) -> array:
    return unique_all(x).values


def tensordot(x1: ArrayLike, x2: ArrayLike, axes: int | Sequence[Sequence[int]] = 2) -> array:
    first, second = axes if isinstance(axes, Sequence) else (range(-axes, 0), range(axes))
    return a._tensordot(x1, x2, list(first), list(second))


def einsum(equation: str, *operands: ArrayLike) -> array:
    return a._einsum(equation, operands)


def custom(name: str, *inputs: ArrayLike) -> list[array]:
    """The results of the C++ operator that was registered under `name`."""
    return a._custom(name, inputs)


def load(path: str | os.PathLike[str], return_metadata: bool = False) -> Any:
    """The arrays of a safetensors file by name, and perhaps its metadata."""
    arrays, metadata = a._load(path)
    return (arrays, metadata) if return_metadata else arrays


def save(
    path: str | os.PathLike[str],
    arrays: Mapping[str, ArrayLike],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Writes a safetensors file."""
    a._save(path, {name: asarray(x) for name, x in arrays.items()}, dict(metadata or {}))
