#include "ops/shape.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

/// `shape` with its -1 worked out, checked to hold `count` elements.
Shape complete(Graph& graph, Shape shape, const Dim& count) {
  auto is_negative = [](const Dim& size) { return size.range().hi < 0; };
  auto open = std::ranges::find(shape, Dim(-1));
  require(std::ranges::count_if(shape, is_negative) == (open != shape.end() ? 1 : 0),
          "the shape {} may have one size of -1, and no other negative size", shape);
  if (open != shape.end()) *open = count / -product(shape);
  double elements = 1;
  for (const Dim& size : shape) elements *= static_cast<double>(size.constant().value_or(1));
  require(elements <= sym::kSizes.hi, "the shape {} has more than 2^48 elements", shape);
  std::string fields =
      fmt::to_string(fmt::join(std::vector<std::string>(shape.size(), "{}"), ", "));
  require_equal(graph, count, product(shape), "cannot reshape {} elements to [" + fields + "]",
                join(Shape{count}, shape));
  return shape;
}

}  // namespace

Axes axes_from(Tensor x, int first) {
  return map(interval(first, x.rank()), [](int axis) { return int64_t{axis}; });
}

std::vector<int> normalize_axes(const Axes& axes, int rank) {
  std::vector<int> result;
  for (int64_t axis : axes) position_in(result, normalize_axis(axis, rank));
  require(result.size() == axes.size(), "an axis comes twice in {}", axes);
  return result;
}

Tensor reshape(Tensor x, Shape shape) {
  return prim::reshape(x, complete(x.graph(), std::move(shape), x.size()));
}

Tensor merge_axes(Tensor x, int begin, int end) {
  require(0 <= begin && begin <= end && end <= x.rank(), "{} has no axes from {} up to {}",
          x.type(), begin, end);
  const Shape& shape = x.shape();
  return prim::reshape(
      x, join(part(shape, 0, begin), Shape{product(part(shape, begin, end))}, part(shape, end)));
}

Tensor split_axis(Tensor x, int axis, Shape sizes) {
  axis = normalize_axis(axis, x.rank());
  sizes = complete(x.graph(), std::move(sizes), x.dim(axis));
  return prim::reshape(x, join(part(x.shape(), 0, axis), sizes, part(x.shape(), axis + 1)));
}

Tensor squeeze(Tensor x, const Axes& axes) {
  std::vector<int> gone = normalize_axes(axes, x.rank());
  Shape shape;
  Index index(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.dim(axis);
    if (contains(gone, axis)) {
      require_equal(x.graph(), size, 1, "cannot squeeze axis {}, of size {}", {axis, size});
    } else {
      index[axis] = sym::index(static_cast<int>(shape.size()), size);
      shape.push_back(size);
    }
  }
  return prim::view(x, shape, index);
}

Tensor unsqueeze(Tensor x, const Axes& axes) {
  int rank = x.rank() + static_cast<int>(axes.size());
  std::vector<int> added = normalize_axes(axes, rank);
  std::vector<int> kept = filter(interval(0, rank), [&](int a) { return !contains(added, a); });
  Shape shape(rank, 1);
  for (int axis = 0; axis < x.rank(); ++axis) shape[kept[axis]] = x.dim(axis);
  return prim::view(x, shape, pick(axes_of(shape), kept));
}

Tensor transpose(Tensor x, const Axes& order) {
  require(std::ssize(order) == x.rank(), "{} is no order of the axes of {}", order, x.type());
  return prim::permute(x, normalize_axes(order, x.rank()));
}

Tensor swap_axes(Tensor x, int a, int b) {
  std::vector<int> order = interval(0, x.rank());
  std::swap(order[normalize_axis(a, x.rank())], order[normalize_axis(b, x.rank())]);
  return prim::permute(x, order);
}

Tensor move_axis(Tensor x, int from, int to) {
  from = normalize_axis(from, x.rank());
  std::vector<int> order = join(interval(0, from), interval(from + 1, x.rank()));
  order.insert(order.begin() + normalize_axis(to, x.rank()), from);
  return prim::permute(x, order);
}

Tensor flip(Tensor x, int axis) { return narrow(x, axis, x.dim(axis) - 1, x.dim(axis), -1); }

Tensor tile(Tensor x, const Shape& repeats) {
  require(std::ssize(repeats) == x.rank(), "{} repeats do not fit {}", repeats.size(), x.type());
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] *= repeats[axis];
  Index index = axes_of(shape);
  for (int axis = 0; axis < x.rank(); ++axis) index[axis] = index[axis] % x.dim(axis);
  return prim::view(x, shape, index);
}

}  // namespace braze::ops
