#include "ops/resize.h"

#include <array>

#include "base/error.h"
#include "base/ranges.h"
#include "graph/fold.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

using enum Alignment;
using enum Rounding;

/// One axis of the input and of the result, in f64.
struct Ruler {
  Ruler(Tensor x, const ResizedAxis& target)
      : from(from_size(x.graph(), x.dim(target.axis), DType::F64)),
        to(from_size(x.graph(), target.size, DType::F64)),
        target(target) {}

  Tensor scale() const { return target.scale ? target.scale : to / from; }

  /// Dividing last keeps a coordinate that lies on a pixel, or halfway between two, exact.
  Tensor unscale(Tensor length) const {
    return target.scale ? length / target.scale : length * from / to;
  }

  /// The coordinate of each position of the result.
  Tensor coordinates(Alignment alignment) const {
    Tensor i = cast(arange(to.graph(), target.size), DType::F64);
    Tensor centers = unscale(i + 0.5) - 0.5;
    Tensor corners = i * (from - 1) / maximum(to - 1, 1);
    switch (alignment) {
      case Centers: return centers;
      case CentersSymmetric: return centers + (from - unscale(to)) / 2;
      case CentersOrOrigin: return where(to > 1, centers, 0);
      case Corners: return corners;
      case Origins: return unscale(i);
      case CentersUnshifted: return unscale(i + 0.5);
      case Region: break;
    }
    return where(to > 1, target.start * (from - 1) + (target.end - target.start) * corners,
                 (target.start + target.end) / 2 * (from - 1));
  }

  Tensor nearest(Tensor coordinate, Rounding rounding) const {
    switch (rounding) {
      case HalfDown: return ceil(coordinate - 0.5);
      case HalfUp: return floor(coordinate + 0.5);
      case Down: return floor(coordinate);
      case Up: return ceil(coordinate);
      case DownIfGrowing: break;
    }
    return where(scale() < 1, ceil(coordinate), floor(coordinate));
  }

  Tensor from;
  Tensor to;
  const ResizedAxis& target;
};

/// How many times each pixel is copied, if the result is known to be no more than that.
std::optional<int64_t> repeats(const Dim& size, const ResizedAxis& target, const Resampling& how) {
  int64_t times = estimate(target.size) / std::max<int64_t>(estimate(size), 1);
  auto scale = target.scale ? uniform_value(target.scale) : Scalar::integer(DType::F64, times);
  if (target.size != size * times || scale != Scalar::integer(DType::F64, times)) return {};
  if (times == 1 && how.alignment != Region && how.alignment != CentersUnshifted) return times;
  bool is_centered =
      contains(std::array{Centers, CentersSymmetric, CentersOrOrigin}, how.alignment);
  bool copies =
      how.rounding == HalfDown || how.rounding == HalfUp
          ? is_centered
          : how.rounding != Up && contains(std::array{Origins, CentersUnshifted}, how.alignment);
  return copies && times > 0 && how.filter.kind == Filter::kNearest ? std::optional(times)
                                                                    : std::nullopt;
}

Tensor take_clamped(Tensor x, Tensor pixels, int axis) {
  return take(x, clip(cast(pixels, DType::I64), 0, x.dim(axis) - 1), axis);
}

Tensor interpolate(Tensor x, Tensor coordinates, const Ruler& ruler, const Resampling& how) {
  Graph& graph = x.graph();
  int axis = ruler.target.axis;
  Tensor squeeze = how.antialias ? minimum(ruler.scale(), 1) : scalar(graph, DType::F64, 1);
  Dim reach = prim::bind(cast(ceil(how.filter.radius() / squeeze), DType::I64), sym::kSizes);
  Tensor offsets = cast(arange(graph, 2 * reach) + (1 - reach), DType::F64);
  Tensor pixels = unsqueeze(offsets, {1}) + floor(coordinates);
  Tensor weights = how.filter.weight((pixels - coordinates) * squeeze);
  if (how.excludes_outside) weights = where((pixels >= 0) & (pixels < ruler.from), weights, 0);
  if (how.excludes_outside || how.antialias) weights = weights / sum(weights, {0});
  weights = cast(weights, x.dtype());
  if (how.antialias) {
    return sum(take_clamped(x, pixels, axis) * along(weights, axis, x.rank() + 1), {axis});
  }
  auto tap = [&](int i) {
    return take_clamped(x, at(pixels, 0, i), axis) * along(at(weights, 0, i), axis, x.rank());
  };
  Tensor total = tap(0);
  for (int i = 1; i < 2 * how.filter.radius(); ++i) total = total + tap(i);
  return total;
}

}  // namespace

Tensor resize(Tensor x, const std::vector<ResizedAxis>& axes, const Resampling& how) {
  DType dtype = x.dtype();
  bool blends = how.filter.kind != Filter::kNearest;
  if (blends)
    x = is_float(dtype) ? widen(x) : cast(x, size_of(dtype) < 4 ? DType::F32 : DType::F64);
  Tensor is_outside = scalar(x.graph(), DType::Bool, 0);
  // The last axis goes first, while there are few rows, since only its pass reads scattered
  // elements.
  for (auto target = axes.rbegin(); target != axes.rend(); ++target) {
    int axis = target->axis;
    if (auto times = repeats(x.dim(axis), *target, how)) {
      Shape shape = x.shape();
      shape[axis] = target->size;
      Index index = axes_of(shape);
      index[axis] = index[axis] / *times;
      x = prim::view(x, shape, index);
      continue;
    }
    require_at_most(x.graph(), sym::min(target->size, 1), x.dim(axis),
                    "axis {} is empty, so it cannot be resized to {}", {axis, target->size});
    Ruler ruler(x, *target);
    Tensor coordinates = ruler.coordinates(how.alignment);
    x = blends ? interpolate(x, coordinates, ruler, how)
               : take_clamped(x, ruler.nearest(coordinates, how.rounding), axis);
    if (how.alignment != Region) continue;
    is_outside =
        is_outside | along((coordinates < 0) | (coordinates > ruler.from - 1), axis, x.rank());
  }
  if (how.alignment == Region) x = where(is_outside, how.outside, x);
  return cast(blends && !is_float(dtype) ? round(x) : x, dtype);
}

}  // namespace braze::ops
