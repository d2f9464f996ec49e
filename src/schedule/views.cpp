#include "schedule/views.h"

#include "base/ranges.h"
#include "graph/primitives.h"

namespace braze::schedule {
namespace {

sym::Expr variable_of(Tensor x, int axis) { return sym::index(axis, x.shape()[axis]); }

/// The distance between the first two positions on `axis`, or the mean one if they are the same.
double stride_along(Tensor x, const sym::Expr& offset, int axis) {
  auto mean_up_to = [&](int64_t last) {
    int64_t span = estimate(replace(offset, variable_of(x, axis), last)) - estimate(offset);
    return static_cast<double>(std::abs(span)) / static_cast<double>(last);
  };
  double first = mean_up_to(1);
  return first > 0 ? first : mean_up_to(std::max<int64_t>(estimate(x.shape()[axis]) - 1, 1));
}

}  // namespace

Tensor base_of(Tensor x) { return x->op == Op::View ? x.input(0) : x; }

sym::Expr offset_in_base(Tensor x) {
  return flatten(x->op == Op::View ? x->index : axes_of(x.shape()), base_of(x).shape());
}

bool is_reshape(Tensor x) {
  return x.size() == base_of(x).size() &&
         offset_in_base(x) == flatten(axes_of(x.shape()), x.shape());
}

std::optional<Index> invert(Tensor x) {
  const Shape& shape = base_of(x).shape();
  Index axes = axes_of(shape);
  if (x.shape() != shape) {
    return is_reshape(x) ? std::optional(unflatten(flatten(axes, shape), x.shape())) : std::nullopt;
  }
  if (x->op != Op::View) return axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const sym::Expr& at = x->index[axis];
    if (at != axes[axis] && at != shape[axis] - 1 - axes[axis]) return {};
  }
  return x->index;
}

bool varies_along(Tensor x, int axis) {
  if (x->op == Op::View || x->op == Op::Iota) return depends_on(x->index, variable_of(x, axis));
  return x.shape()[axis] != 1;
}

Axes in_memory_order(Tensor x, Axes axes) {
  sym::Expr offset = offset_in_base(x);
  auto varies = [&](int axis) { return varies_along(x, axis); };
  auto by_stride = map(filter(axes, varies),
                       [&](int axis) { return std::pair(-stride_along(x, offset, axis), axis); });
  std::ranges::sort(by_stride);
  auto next = by_stride.begin();
  for (int& axis : axes) {
    if (varies(axis)) axis = next++->second;
  }
  return axes;
}

Axes by_length(Axes axes, const Shape& shape) {
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(estimate(shape[axis]), axis); });
  return axes;
}

Tensor keep_axes(Tensor x, const Axes& axes) {
  Shape shape = pick(x.shape(), axes);
  Index index(x.rank());
  for (int i = 0; i < std::ssize(axes); ++i) index[axes[i]] = sym::index(i, shape[i]);
  return prim::view(x, shape, index);
}

Tensor map_base(Tensor x, const std::function<Tensor(Tensor)>& f) {
  return x->op == Op::View ? prim::view(f(x.input(0)), x.shape(), x->index) : f(x);
}

Tensor restore_axes(Tensor x, const Axes& axes, const Shape& shape) {
  return prim::view(x, shape, pick(axes_of(shape), axes));
}

}  // namespace braze::schedule
