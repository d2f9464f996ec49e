// Functions that rearrange elements and keep them all.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

using Axes = std::vector<int64_t>;

/// The axes of `x` from `first` on.
Axes axes_from(Tensor x, int first = 0);

/// Each of `axes` as a number that is not negative. None may come twice.
std::vector<int> normalize_axes(const Axes& axes, int rank);

/// `shape` must hold as many elements as `x`. One size may be the number -1, for what is left.
Tensor reshape(Tensor x, Shape shape);

/// Merges the axes from `begin` up to `end` into one.
Tensor merge_axes(Tensor x, int begin, int end);

/// Splits `axis` into `sizes`, of which one may be -1.
Tensor split_axis(Tensor x, int axis, Shape sizes);

Tensor squeeze(Tensor x, const Axes& axes);

/// `axes` are positions in the result.
Tensor unsqueeze(Tensor x, const Axes& axes);

/// Axis `i` of the result is axis `order[i]` of `x`.
Tensor transpose(Tensor x, const Axes& order);
Tensor swap_axes(Tensor x, int a, int b);
Tensor move_axis(Tensor x, int from, int to);

Tensor flip(Tensor x, int axis);
Tensor tile(Tensor x, const Shape& repeats);

}  // namespace braze::ops
