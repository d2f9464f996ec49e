#include "ops/sampling.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/einsum.h"
#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

constexpr int kMostSampledAxes = 4;

/// One pixel along one axis.
struct Tap {
  Tensor position;
  Tensor weight;     ///< Null for 1.
  Tensor is_inside;  ///< Null for true.
};

/// `x` reflected between `low` and `high` until it lies between them.
Tensor mirror(Tensor x, double low, Tensor high) {
  Tensor period = 2 * (high - low);
  Tensor phase = abs(x - low);
  phase = phase - floor(phase / period) * period;
  return where(period > 0, low + minimum(phase, period - phase), 0);
}

std::vector<Tap> taps(Tensor coordinate, const Dim& size, Filter filter, Beyond beyond) {
  Tensor last = from_size(coordinate.graph(), size - 1, coordinate.dtype());
  auto bring_inside = [&](Tensor x) {
    if (beyond == Beyond::MirrorAtEdge) return mirror(x, -0.5, last + 0.5);
    return beyond == Beyond::MirrorAtCenter ? mirror(x, 0, last) : x;
  };
  auto tap = [&](Tensor pixel, Tensor weight) -> Tap {
    return {clip(cast(bring_inside(pixel), DType::I64), 0, size - 1), weight,
            beyond == Beyond::Zeros ? (pixel >= 0) & (pixel <= last) : Tensor()};
  };
  // Nothing changes further out, and an infinite coordinate has no fraction.
  coordinate = clip(bring_inside(coordinate), -3, last + 3);
  if (filter.kind == Filter::kNearest) return {tap(round(coordinate), {})};
  return map(interval(1 - filter.radius(), 1 + filter.radius()), [&](int offset) {
    Tensor pixel = floor(coordinate) + offset;
    return tap(pixel, filter.weight(pixel - coordinate));
  });
}

Tensor blend(Tensor x, const Tensors& chosen, std::span<const std::vector<Tap>> axes) {
  if (axes.empty()) return gather_at(x, chosen);
  Tensor total;
  for (const Tap& tap : axes[0]) {
    Tensor value = blend(x, join(chosen, Tensors{tap.position}), axes.subspan(1));
    if (tap.weight) value = value * cast(tap.weight, x.dtype());
    if (tap.is_inside) value = where(tap.is_inside, value, zeros(x.graph(), {x.dtype(), {}}));
    total = total ? total + value : value;
  }
  return total;
}

}  // namespace

Tensor sample(Tensor x, const Tensors& leading, const Tensors& coordinates, Filter filter,
              Beyond beyond) {
  int first = static_cast<int>(leading.size());
  require(x.rank() - first <= kMostSampledAxes, "cannot sample {} along more than {} axes",
          x.type(), kMostSampledAxes);
  auto axes = map(interval(first, x.rank()), [&](int axis) {
    return taps(coordinates[axis - first], x.dim(axis), filter, beyond);
  });
  bool is_exact = filter.kind == Filter::kNearest || is_float(x.dtype());
  return cast(blend(is_exact ? x : cast(x, DType::F64), leading, axes), x.dtype());
}

Tensor grid_sample(Tensor x, Tensor grid, Filter filter, Beyond beyond, bool align_corners) {
  int axes = x.rank() - 2;
  require(axes > 0 && grid.rank() == x.rank(), "the grid {} does not fit {}", grid.type(),
          x.type());
  Shape points = part(grid.shape(), 1, axes + 1);
  grid = with_shape(grid, join(Shape{x.dim(0)}, points, Shape{axes}), "the grid and the image");
  Tensors coordinates = map(interval(0, axes), [&](int axis) {
    Tensor unit = unsqueeze(at(grid, -1, axes - 1 - axis), {1}) + 1;
    const Dim& size = x.dim(axis + 2);
    return align_corners ? unit / 2 * (size - 1) : (unit * size - 1) / 2;
  });
  Shape shape = join(part(x.shape(), 0, 2), points);
  return sample(x, {positions(x.graph(), shape, 0), positions(x.graph(), shape, 1)}, coordinates,
                filter, beyond);
}

Tensor affine_grid(Tensor matrices, const Shape& sizes, bool align_corners) {
  int axes = static_cast<int>(sizes.size());
  matrices = with_shape(matrices, {matrices.dim(0), axes, axes + 1}, "the matrices and the grid");
  auto column = [&](int i) {
    Shape shape = join(Shape{matrices.dim(0)}, sizes, Shape{axes});
    Index index = axes_of(shape);
    return prim::view(matrices, shape, {index.front(), index.back(), i});
  };
  Tensor total = column(axes);
  for (int axis = 0; axis < axes; ++axis) {
    const Dim& size = sizes[axis];
    Tensor twice = cast(2 * arange(matrices.graph(), size), matrices.dtype());
    Tensor unit = (align_corners ? twice / sym::max(size - 1, 1) : (twice + 1) / size) - 1;
    total = total + column(axes - 1 - axis) * along(unit, axis + 1, axes + 2);
  }
  return total;
}

Tensor deformable_conv(Tensor x, Tensor weights, Tensor offsets, Tensor mask, const Window& window,
                       int64_t groups, int64_t offset_groups) {
  Graph& graph = x.graph();
  int axes = static_cast<int>(window.size());
  require(groups > 0 && offset_groups > 0, "there cannot be {} groups",
          std::min(groups, offset_groups));
  Shape kernel = map(window, &Slide::kernel);
  Shape places = map(interval(0, axes), [&](int a) { return window[a].count(x.dim(a + 2)); });
  Dim taps = product(kernel);
  // Samples are [batch, offset group, channel in it, tap, places...].
  x = split_axis(x, 1, {offset_groups, -1});
  Shape shape = join(part(x.shape(), 0, 3), Shape{taps}, places);
  auto for_each_tap = [&](Tensor values, int count, std::string_view what) {
    values = with_shape(values, join(Shape{shape[0], offset_groups * taps * count}, places), what);
    return split_axis(values, 1, {offset_groups, 1, taps, count});
  };
  offsets = for_each_tap(offsets, axes, "the offsets and the taps");

  Shape table = part(shape, 3);
  Index index = axes_of(table);
  Index tap = unflatten(index[0], kernel);
  Tensors coordinates = map(interval(0, axes), [&](int a) {
    const Slide& slide = window[a];
    sym::Expr plain = index[a + 1] * slide.stride + tap[a] * slide.dilation - slide.before;
    return cast(prim::iota(graph, table, plain), x.dtype()) + at(offsets, 4, a);
  });
  Tensors leading = map(interval(0, 3), [&](int a) { return positions(graph, shape, a); });
  Tensor samples = sample(x, leading, coordinates, {Filter::kLinear}, Beyond::Zeros);
  if (mask) samples = samples * at(for_each_tap(mask, 1, "the mask and the taps"), 4, 0);

  samples = split_axis(merge_axes(samples, 1, 3), 1, {groups, -1});
  weights = split_axis(merge_axes(weights, 2, weights.rank()), 0, {groups, -1});
  same_size(graph, samples.dim(2), weights.dim(2), "the channels of the image and the weights");
  return merge_axes(einsum("bgct...,gfct->bgf...", {samples, weights}), 1, 3);
}

}  // namespace braze::ops
