#include "ops/window.h"

#include "base/error.h"
#include "base/ranges.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

int rank_of(const Window& window) { return static_cast<int>(window.size()); }

Tensor pool(ScalarOp combiner, Tensor x, const Window& window) {
  Tensor neutral = prim::scalar(x.graph(), Scalar::identity(combiner, x.dtype()));
  return prim::reduce(combiner, windows(x, window, neutral), rank_of(window));
}

/// How many elements of window `i` lie from `begin` up to `end` of the padded axis.
sym::Expr taps_between(const Slide& slide, const sym::Expr& i, const Dim& begin, const Dim& end) {
  auto taps_before = [&](const Dim& limit) {
    return sym::clamp(ceil_div(limit - i * slide.stride, slide.dilation), 0, slide.kernel);
  };
  return taps_before(end) - taps_before(begin);
}

}  // namespace

Tensor windows(Tensor x, const Window& window, const Operand& fill) {
  int leading = x.rank() - rank_of(window);
  require(leading >= 0, "{} has too few axes for a window over {}", x.type(), window.size());
  Shape before = join(Shape(leading), map(window, &Slide::before));
  Shape after =
      join(Shape(leading), map(window, [](const Slide& s) { return s.after + s.overhang; }));
  Tensor padded = pad(x, before, after, fill);

  Shape shape = join(x.shape(), map(window, &Slide::kernel));
  for (int axis = leading; axis < x.rank(); ++axis) {
    const Slide& slide = window[axis - leading];
    require_at_most(x.graph(), slide.span(), padded.dim(axis),
                    "a window of {} does not fit axis {}, of size {} with its padding",
                    {slide.span(), axis, padded.dim(axis)});
    shape[axis] = slide.count(x.dim(axis));
  }
  Index i = axes_of(shape);
  Index index = part(i, 0, x.rank());
  for (int axis = leading; axis < x.rank(); ++axis) {
    const Slide& slide = window[axis - leading];
    index[axis] = i[axis] * slide.stride + i[axis + rank_of(window)] * slide.dilation;
  }
  return prim::view(padded, shape, index);
}

Tensor max_pool(Tensor x, const Window& window) { return pool(ScalarOp::Max, x, window); }

Tensor argmax_pool(Tensor x, const Window& window) {
  Tensor values = windows(x, window, 0);
  Tensor hit = equal(values, along(max_pool(x, window), 0, values.rank())) | is_nan(values);
  Shape image = part(x.shape(), x.rank() - rank_of(window));
  Dim outside = product(image);
  Tensor places = prim::iota(x.graph(), image, flatten(axes_of(image), image));
  return min(where(hit, windows(places, window, outside), outside), axes_from(values, x.rank()));
}

Tensor sum_pool(Tensor x, const Window& window) {
  return prim::reduce(ScalarOp::Add, windows(x, window, 0), rank_of(window));
}

Tensor average_pool(Tensor x, const Window& window, bool counts_padding) {
  Tensor total = sum_pool(x, window);
  Shape places = part(total.shape(), x.rank() - rank_of(window));
  Index i = axes_of(places);
  sym::Expr count = 1;
  for (int axis = 0; axis < rank_of(window); ++axis) {
    const Slide& slide = window[axis];
    Dim end = slide.before + x.dim(axis - rank_of(window));
    bool whole = slide.overhang == 0 && (counts_padding || slide.before + slide.after == 0);
    count *= whole            ? slide.kernel
             : counts_padding ? taps_between(slide, i[axis], 0, end + slide.after)
                              : taps_between(slide, i[axis], slide.before, end);
  }
  if (!has_index(count)) return total / count;
  return total / cast(prim::iota(x.graph(), places, count), x.dtype());
}

}  // namespace braze::ops
