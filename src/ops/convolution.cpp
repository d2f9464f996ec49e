#include "ops/convolution.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

void require_operands(Tensor x, Tensor weights, const Window& window, int64_t groups) {
  require(x.dtype() == weights.dtype() && x.rank() == weights.rank() &&
              x.rank() == std::ssize(window) + 2,
          "cannot convolve {} with {} over {} axes", x.type(), weights.type(), window.size());
  require(groups > 0, "there cannot be {} groups", groups);
  require_equal(x.graph(), weights.dim(0) % groups, 0, "{} weights do not divide into {} groups",
                {weights.dim(0), groups});
}

/// The result's channels, as one axis unless there are several groups of several filters each. The
/// input then depends on the first axis alone.
Shape filter_axes(int64_t groups, const Dim& filters) {
  return groups == 1 || filters == 1 ? Shape{filters * groups} : Shape{groups, filters};
}

/// Output positions `q * stride + r` of a transposed convolution, for a run of phases `r` that each
/// meet the same inputs.
struct Phases {
  int64_t first;
  int64_t count;
  int64_t taps;
  int64_t last_tap;  ///< The kernel position of the first phase's last tap.
  int64_t lag;       ///< How far behind `q` that tap's input lies.
};

/// From one tap of a phase to the next.
int64_t tap_step(const Slide& slide) {
  return slide.stride / std::gcd(slide.stride, slide.dilation);
}

std::vector<Phases> phases_of(const Slide& slide) {
  constexpr int64_t kLongestStride = 1 << 16;
  require(slide.kernel.is_constant(), "a transposed convolution needs a kernel of a fixed size");
  require(slide.stride <= kLongestStride, "the stride {} is over the limit of {}", slide.stride,
          kLongestStride);
  int64_t kernel = slide.kernel.offset();
  std::vector<Phases> each;
  for (int64_t r = 0; r < slide.stride; ++r) each.push_back({r, 1, 0, 0, 0});
  for (int64_t tap = std::max<int64_t>(kernel - tap_step(slide), 0); tap < kernel; ++tap) {
    int64_t reach = tap * slide.dilation;
    int64_t r = reach % slide.stride;
    each[r] = {r, 1, tap / tap_step(slide) + 1, tap, reach / slide.stride};
  }
  std::vector<Phases> runs{each[0]};
  for (const Phases& next : part(each, 1)) {
    Phases& run = runs.back();
    bool continues =
        next.taps == 0 || (next.lag == run.lag && next.last_tap == run.last_tap + run.count);
    if (next.taps == run.taps && continues) {
      ++run.count;
    } else {
      runs.push_back(next);
    }
  }
  return runs;
}

/// The most inputs that one output of a transposed convolution reaches back over.
Dim reach_of(const Slide& slide) { return (slide.span() - 1) / slide.stride; }

/// [batch, filter axes..., (q, phase)...] for one run of phases along each axis. `x` is padded by
/// `reach_of` on both sides.
Tensor convolve_phases(Tensor x, Tensor weights, const Window& window, int64_t groups,
                       const std::vector<Phases>& runs) {
  int spatial = static_cast<int>(window.size());
  Dim channels = weights.dim(0) / groups;
  Shape filters = filter_axes(groups, weights.dim(1));
  Shape space = join(Shape{x.dim(0)}, filters);
  int first = static_cast<int>(space.size());
  for (int a = 0; a < spatial; ++a) {
    space = join(space, Shape{x.dim(2 + a) - reach_of(window[a]), runs[a].count});
  }
  int summed = static_cast<int>(space.size());
  space.push_back(channels);
  for (const Phases& run : runs) space.emplace_back(run.taps);

  Index i = axes_of(space);
  sym::Expr filter = flatten(part(i, 1, first), filters);
  sym::Expr channel = filter / weights.dim(1) * channels + i[summed];
  Index source{i[0], channel};
  Index weight{channel, filter % weights.dim(1)};
  for (int a = 0; a < spatial; ++a) {
    const Slide& slide = window[a];
    const sym::Expr& tap = i[summed + 1 + a];
    int64_t step = tap_step(slide);
    source.push_back(i[first + 2 * a] + reach_of(slide) - runs[a].lag +
                     tap * (step * slide.dilation / slide.stride));
    weight.push_back(runs[a].last_tap + i[first + 2 * a + 1] - tap * step);
  }
  return prim::contract(prim::view(x, space, source), prim::view(weights, space, weight),
                        spatial + 1);
}

}  // namespace

Tensor conv(Tensor x, Tensor weights, const Window& window, int64_t groups) {
  require_operands(x, weights, window, groups);
  const Dim& channels = weights.dim(1);
  same_size(x.graph(), x.dim(1), channels * groups, "the channels of the input and of the weights");
  Tensor patches = windows(x, window, 0);

  int spatial = static_cast<int>(window.size());
  Dim per_group = weights.dim(0) / groups;
  Shape filters = filter_axes(groups, per_group);
  Shape places = part(patches.shape(), 2, 2 + spatial);
  Shape space = join(Shape{x.dim(0)}, filters, places, part(weights.shape(), 1));
  Index i = axes_of(space);
  auto first = 1 + std::ssize(filters);
  auto summed = first + spatial;
  sym::Expr filter = flatten(part(i, 1, first), filters);
  sym::Expr channel = filter / per_group * channels + i[summed];
  Index source = join(Index{i[0], channel}, part(i, first, summed), part(i, summed + 1));
  Tensor result =
      prim::contract(prim::view(patches, space, source),
                     prim::view(weights, space, join(Index{filter}, part(i, summed))), spatial + 1);
  return merge_axes(result, 1, static_cast<int>(first));
}

// Each phase of the stride is an ordinary convolution, so no product is with an inserted zero.
Tensor conv_transpose(Tensor x, Tensor weights, const Window& window, int64_t groups) {
  require_operands(x, weights, window, groups);
  same_size(x.graph(), x.dim(1), weights.dim(0), "the channels of the input and of the weights");
  Shape reach = join(Shape(2), map(window, reach_of));
  Tensor padded = pad(x, reach, reach);

  Shape shape = join(Shape{x.dim(0)}, filter_axes(groups, weights.dim(1)));
  int first = static_cast<int>(shape.size());
  Shape before(2);
  Shape after(2);
  std::vector<std::vector<Phases>> blocks{{}};
  for (int axis = 2; axis < x.rank(); ++axis) {
    const Slide& slide = window[axis - 2];
    shape = join(shape, Shape{x.dim(axis) + reach[axis], slide.stride});
    before.push_back(-slide.before);
    after.push_back(slide.span() - (reach[axis] + 1) * slide.stride - slide.after);
    std::vector<std::vector<Phases>> longer;
    for (const Phases& run : phases_of(slide)) {
      for (const auto& block : blocks) longer.push_back(join(block, std::vector{run}));
    }
    blocks = std::move(longer);
  }

  Tensors pieces;
  std::vector<Index> corners;
  for (const auto& runs : blocks) {
    pieces.push_back(convolve_phases(padded, weights, window, groups, runs));
    Index& corner = corners.emplace_back(first);
    for (const Phases& run : runs) corner = join(corner, Index{0, run.first});
  }
  Tensor result = merge_axes(prim::assemble(shape, pieces, corners), 1, first);
  for (int axis = 2; axis < x.rank(); ++axis) result = merge_axes(result, axis, axis + 2);
  return pad(result, before, after);
}

}  // namespace braze::ops
