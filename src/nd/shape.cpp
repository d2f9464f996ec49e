#include "braze/nd/shape.h"

#include "nd/step.h"
#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/ordering.h"

namespace braze::nd {

using namespace ops;  // NOLINT(google-build-using-namespace): for its operators.

NdArray reshape(const NdArray& x, const Sizes& shape) {
  return apply({x}, shape, [](const Operands& in) { return ops::reshape(in[0], in.sizes); });
}

NdArray flatten(const NdArray& x, int first, int last) {
  if (x.rank() == 0) return reshape(x, {1});
  int begin = normalize_axis(first, x.rank());
  int end = normalize_axis(last, x.rank()) + 1;
  require(begin < end, "axis {} comes after axis {}", first, last);
  return apply({x}, {}, [=](const Operands& in) { return merge_axes(in[0], begin, end); });
}

NdArray unflatten(const NdArray& x, int axis, const Sizes& shape) {
  return apply({x}, shape, [=](const Operands& in) { return split_axis(in[0], axis, in.sizes); });
}

NdArray expand_dims(const NdArray& x, const Axes& axis) {
  require(axis.has_value(), "expand_dims needs an axis");
  return apply({x}, {}, [=](const Operands& in) { return unsqueeze(in[0], *axis); });
}

NdArray squeeze(const NdArray& x, const Axes& axis) {
  Extents axes = filter(axes_or_all(axis, x),
                        [&](int64_t i) { return axis || x.dim(static_cast<int>(i)) == 1; });
  return apply({x}, {}, [=](const Operands& in) { return ops::squeeze(in[0], axes); });
}

NdArray permute_dims(const NdArray& x, const Axes& axes) {
  Extents order = axes_or_all(axes, x);
  if (!axes) std::ranges::reverse(order);
  return apply({x}, {}, [=](const Operands& in) { return transpose(in[0], order); });
}

NdArray moveaxis(const NdArray& x, const Axes& source, const Axes& destination) {
  std::vector<int> from = normalize_axes(axes_or_all(source, x), x.rank());
  std::vector<int> to = normalize_axes(axes_or_all(destination, x), x.rank());
  require(from.size() == to.size(), "cannot move the axes {} to {}", from, to);
  auto and_the_rest = [&](const std::vector<int>& axes) {
    return join(axes, without(interval(0, x.rank()), axes));
  };
  std::vector<int> order = pick(and_the_rest(from), inverse(and_the_rest(to)));
  return permute_dims(x, Extents(order.begin(), order.end()));
}

NdArray swapaxes(const NdArray& x, int axis1, int axis2) {
  return apply({x}, {}, [=](const Operands& in) { return swap_axes(in[0], axis1, axis2); });
}

NdArray matrix_transpose(const NdArray& x) { return swapaxes(x, -2, -1); }

NdArray flip(const NdArray& x, const Axes& axis) {
  std::vector<int> axes = normalize_axes(axes_or_all(axis, x), x.rank());
  return apply({x}, {}, [=](const Operands& in) {
    return std::accumulate(axes.begin(), axes.end(), in[0], ops::flip);
  });
}

NdArray roll(const NdArray& x, const Sizes& shift, const Axes& axis) {
  if (!axis) return reshape(roll(flatten(x), shift, 0), x.shape());
  require(shift.size() == 1 || shift.size() == axis->size(), "{} shifts do not fit the axes {}",
          shift.size(), *axis);
  return apply({x}, shift, [=](const Operands& in) {
    Tensor y = in[0];
    for (size_t i = 0; i < axis->size(); ++i) {
      int along = normalize_axis((*axis)[i], y.rank());
      Dim size = y.dim(along);
      Dim moved = in.sizes[i % in.sizes.size()] % sym::max(size, 1);
      y = ops::concat({narrow(y, along, size - moved, moved), narrow(y, along, 0, size - moved)},
                      along);
    }
    return y;
  });
}

NdArray broadcast_to(const NdArray& x, const Sizes& shape) {
  return apply(promoted({x}), shape, [](const Operands& in) {
    return ops::broadcast_to(in[0], checked_shape(in.graph, in.sizes));
  });
}

NdArrays broadcast_arrays(const NdArrays& arrays) {
  if (arrays.empty()) return {};
  return apply_all(arrays, {}, [](const Operands& in) { return broadcast(in.tensors); });
}

NdArray tile(const NdArray& x, const Sizes& repetitions) {
  return apply({x}, repetitions, [](const Operands& in) {
    int rank = std::max(in[0].rank(), static_cast<int>(in.sizes.size()));
    return ops::tile(along(in[0], rank - in[0].rank(), rank),
                     join(Shape(rank - in.sizes.size(), 1), checked_shape(in.graph, in.sizes)));
  });
}

NdArray repeat(const NdArray& x, const NdArray& repeats, std::optional<int> axis) {
  if (!axis) return repeat(flatten(x), repeats, 0);
  int own = normalize_axis(*axis, x.rank());
  if (repeats.rank() == 0) {
    return apply({x}, {Size(repeats)}, [=](const Operands& in) {
      Tensor once = unsqueeze(in[0], {own + 1});
      Shape shape = once.shape();
      shape[own + 1] = checked_shape(in.graph, in.sizes)[0];
      return merge_axes(ops::broadcast_to(once, shape), own, own + 2);
    });
  }
  require(is_integer(repeats.dtype()), "the repeats are {}, not integers", repeats.dtype());
  return apply({x, repeats}, {}, [=](const Operands& in) {
    Tensor counts = ops::broadcast_to(cast(in[1], DType::I64), {in[0].dim(own)});
    require_all(counts >= 0, "a count of repeats is negative");
    Tensor places = arange(in.graph, prim::bind(sum(counts, {0}), sym::kSizes));
    return take(in[0], count_below(accumulate(ScalarOp::Add, counts, 0), places, true), own);
  });
}

NdArray concat(const NdArrays& arrays, std::optional<int> axis) {
  if (!axis) return concat(map(arrays, [](const NdArray& x) { return flatten(x); }), 0);
  return apply(promoted(arrays), {},
               [=](const Operands& in) { return ops::concat(in.tensors, *axis); });
}

NdArray stack(const NdArrays& arrays, int axis) {
  return apply(promoted(arrays), {},
               [=](const Operands& in) { return ops::stack(in.tensors, axis); });
}

NdArrays unstack(const NdArray& x, int axis) {
  return map(interval(0, static_cast<int>(x.dim(axis).read())), [&](int i) {
    return apply({x}, {}, [=](const Operands& in) { return at(in[0], axis, i); });
  });
}

NdArrays split(const NdArray& x, int sections, int axis) {
  require(sections > 0, "cannot split into {} sections", sections);
  return apply_all({x}, {},
                   [=](const Operands& in) { return split_evenly(in[0], axis, sections); });
}

NdArrays split(const NdArray& x, const Sizes& positions, int axis) {
  return apply_all({x}, positions, [=](const Operands& in) {
    Shape ends = join(Shape{0}, in.sizes, Shape{INT64_MAX});
    return map(interval(1, static_cast<int>(ends.size())),
               [&](int i) { return slice(in[0], axis, ends[i - 1], ends[i]); });
  });
}

NdArray pad(const NdArray& x, const std::vector<std::pair<Size, Size>>& widths,
            const NdArray& value) {
  using Widths = std::pair<Size, Size>;
  Sizes amounts = join(map(widths, &Widths::first), map(widths, &Widths::second));
  return apply({x, converted(value, x.dtype())}, amounts, [](const Operands& in) {
    Shape sizes = checked_shape(in.graph, in.sizes);
    int64_t half = std::ssize(sizes) / 2;
    return ops::pad(in[0], part(sizes, 0, half), part(sizes, half), in[1]);
  });
}

}  // namespace braze::nd
