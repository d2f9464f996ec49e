// Functions that move elements.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

/// One size may be -1, for what is left. So may one in `unflatten`.
NdArray reshape(const NdArray& x, const Sizes& shape);

/// Merges the axes from `first` to `last`, both included.
NdArray flatten(const NdArray& x, int first = 0, int last = -1);
NdArray unflatten(const NdArray& x, int axis, const Sizes& shape);
NdArray expand_dims(const NdArray& x, const Axes& axis = 0);
NdArray squeeze(const NdArray& x, const Axes& axis = {});

/// With no axes, it reverses their order.
NdArray permute_dims(const NdArray& x, const Axes& axes = {});
NdArray moveaxis(const NdArray& x, const Axes& source, const Axes& destination);
NdArray swapaxes(const NdArray& x, int axis1, int axis2);
NdArray matrix_transpose(const NdArray& x);
NdArray flip(const NdArray& x, const Axes& axis = {});
NdArray roll(const NdArray& x, const Sizes& shift, const Axes& axis = {});

NdArray broadcast_to(const NdArray& x, const Sizes& shape);
NdArrays broadcast_arrays(const NdArrays& arrays);
NdArray tile(const NdArray& x, const Sizes& repetitions);

/// Each slice along `axis`, as often as the scalar or vector `repeats` says.
NdArray repeat(const NdArray& x, const NdArray& repeats, std::optional<int> axis = {});

NdArray concat(const NdArrays& arrays, std::optional<int> axis = 0);
NdArray stack(const NdArrays& arrays, int axis = 0);
NdArrays unstack(const NdArray& x, int axis = 0);

/// Into equal parts, or before each of some positions.
NdArrays split(const NdArray& x, int sections, int axis = 0);
NdArrays split(const NdArray& x, const Sizes& positions, int axis = 0);

/// `widths` has the amounts before and after each axis.
NdArray pad(const NdArray& x, const std::vector<std::pair<Size, Size>>& widths,
            const NdArray& value = 0);

}  // namespace braze::nd
#pragma GCC visibility pop
