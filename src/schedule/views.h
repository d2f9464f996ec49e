// What a view does to memory, given that whatever is not a view is stored in row-major order.
#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// Positions of axes.
using Axes = std::vector<int>;

/// The tensor under `x` if that is a view, otherwise `x`.
Tensor base_of(Tensor x);

/// Where each element of `x` lies in its base, over `axes_of` its shape.
sym::Expr offset_in_base(Tensor x);

/// Whether `x` is its base's elements in their order.
bool is_reshape(Tensor x);

/// For each element of the base of `x`, its position in `x`. There is none unless `x` is a reshape,
/// or only reverses axes.
std::optional<Index> invert(Tensor x);

/// Whether `x` can differ from one position on `axis` to the next.
bool varies_along(Tensor x, int axis);

/// `axes` with those that `x` varies along sorted among themselves, from its longest stride down.
Axes in_memory_order(Tensor x, Axes axes);

/// `axes` from the shortest of `shape` to the longest.
Axes by_length(Axes axes, const Shape& shape);

/// `x` with only `axes`, in that order. It must not vary along the others.
Tensor keep_axes(Tensor x, const Axes& axes);

/// The elementwise `f` of `x`, computed before any view repeats an element.
Tensor map_base(Tensor x, const std::function<Tensor(Tensor)>& f);

/// Undoes `keep_axes` for a tensor that had `shape`.
Tensor restore_axes(Tensor x, const Axes& axes, const Shape& shape);

}  // namespace braze::schedule
