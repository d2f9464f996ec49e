"""Random arrays, which are a function of a key. With no key, each call draws anew."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from braze import _arrays as a
from braze._arrays import array

Shape = int | Sequence[int]
Key = ArrayLike | None


def key(seed: int) -> array:
    return a._key(operator.index(seed) % 2**64)


def split(key: ArrayLike, num: int = 2) -> array:
    """A vector of new keys."""
    return a._split_key(key, num)


def bits(shape: Shape = (), dtype: DTypeLike = np.uint32, key: Key = None) -> array:
    return a._bits(shape, dtype, key)


def uniform(
    low: ArrayLike = 0,
    high: ArrayLike = 1,
    shape: Shape = (),
    dtype: DTypeLike = np.float32,
    key: Key = None,
) -> array:
    """From `low` up to `high`, which is left out."""
    return a._uniform(low, high, shape, dtype, key)


def randint(
    low: ArrayLike, high: ArrayLike, shape: Shape = (), dtype: DTypeLike = np.int64, key: Key = None
) -> array:
    """From `low` up to `high`, which is left out."""
    return a._randint(low, high, shape, dtype, key)


def normal(shape: Shape = (), dtype: DTypeLike = np.float32, key: Key = None) -> array:
    return a._normal(shape, dtype, key)


def gumbel(shape: Shape = (), dtype: DTypeLike = np.float32, key: Key = None) -> array:
    return a._gumbel(shape, dtype, key)


def bernoulli(p: ArrayLike = 0.5, shape: Shape | None = None, key: Key = None) -> array:
    return a._bernoulli(p, shape, key)


def categorical(logits: ArrayLike, axis: int = -1, key: Key = None) -> array:
    """A position along `axis`, drawn from the softmax of `logits`."""
    return a._categorical(logits, axis, key)


def permutation(count: int, key: Key = None) -> array:
    return a._permutation(count, key)
