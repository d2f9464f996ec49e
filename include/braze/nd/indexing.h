// A negative position counts from the end, and one out of range is an error.
#pragma once

#include <variant>

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

/// Python's `start:stop:step`, `None` and `...`.
struct Slice {
  std::optional<Size> start{}, stop{};
  int64_t step = 1;
};
struct NewAxis {};
struct Ellipsis {};

/// An array holds positions, or is a mask.
using Subscript = std::variant<NdArray, Slice, NewAxis, Ellipsis>;
using Subscripts = std::vector<Subscript>;

/// NumPy's `x[subscripts]`.
NdArray index(const NdArray& x, const Subscripts& subscripts);

/// `x` after `x[subscripts] = values`, and after NumPy's `add.at`.
NdArray assign(const NdArray& x, const Subscripts& subscripts, const NdArray& values);
NdArray scatter_add(const NdArray& x, const Subscripts& subscripts, const NdArray& values);

/// With no axis, these work on the flattened array.
NdArray take(const NdArray& x, const NdArray& indices, std::optional<int> axis = {});
NdArray take_along_axis(const NdArray& x, const NdArray& indices, int axis = -1);
NdArray put_along_axis(const NdArray& x, const NdArray& indices, const NdArray& values,
                       int axis = -1);

/// The block of `shape` along `axes`, from the positions that the vector `starts` holds.
NdArray slice(const NdArray& x, const NdArray& starts, const Axes& axes, const Sizes& shape);
NdArray slice_update(const NdArray& x, const NdArray& update, const NdArray& starts,
                     const Axes& axes);

/// For each axis, the positions of the elements that are not zero.
NdArrays nonzero(const NdArray& x);

}  // namespace braze::nd
#pragma GCC visibility pop
