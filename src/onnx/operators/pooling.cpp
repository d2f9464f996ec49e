// Pooling.
#include <utility>

#include "onnx/operators/window.h"

namespace braze::onnx {
namespace {

Window window_of(const Node& n) {
  return read_window(n, image_of(n[0]), to_shape(n.attr<Extents>("kernel_shape")));
}

Tensors max_pool_with_positions(const Node& n) {
  Tensor x = n[0];
  Window window = window_of(n);
  if (!n.wants_output(1)) return {max_pool(x, window)};
  Shape image = image_of(x);
  Tensor place = argmax_pool(x, window);
  if (n.flag("storage_order")) {
    Tensor rest = std::exchange(place, from_size(n.graph(), 0));
    for (auto size = image.rbegin(); size != image.rend(); ++size) {
      place = place * *size + fmod(rest, *size);
      rest = rest / *size;
    }
  }
  Index i = axes_of(place.shape());
  sym::Expr plane = (i[0] * x.dim(1) + i[1]) * product(image);
  return {max_pool(x, window), prim::iota(n.graph(), place.shape(), plane) + place};
}

Shape unpooled_shape(const Node& n) {
  if (n.has_input(2)) return n.integers(2, sym::kSizes);
  Window window = window_of(n);
  Shape shape = n[0].shape();
  for (size_t axis = 2; axis < shape.size(); ++axis) {
    const Slide& slide = window[axis - 2];
    shape[axis] = (shape[axis] - 1) * slide.stride + slide.span() - slide.before - slide.after;
    require_at_most(n.graph(), 0, shape[axis], "the result cannot have the size {}", {shape[axis]});
  }
  return shape;
}

Tensor max_unpool(const Node& n) {
  Shape shape = unpooled_shape(n);
  Tensor blank = zeros(n.graph(), {n[0].dtype(), {product(shape)}});
  Tensor places = with_shape(n[1], n[0].shape(), "the shapes of the values and the indices");
  return reshape(prim::scatter(blank, n[0], {cast(places, DType::I64)}, {}), shape);
}

/// The p-norm, given a function that sums.
template <class Sum>
Tensor norm(const Node& n, Sum sum) {
  auto p = static_cast<double>(n.int_attr("p", 2));
  return pow(sum(pow(abs(n[0]), p)), 1 / p);
}

Tensor lp_pool(const Node& n) {
  return norm(n, [&](Tensor x) { return sum_pool(x, window_of(n)); });
}

Tensor global_lp_pool(const Node& n) {
  return norm(n, [](Tensor x) { return sum(x, axes_from(x, 2), kKeepDims); });
}

constexpr Operator kPooling[] = {
    {"MaxPool", 1, max_pool_with_positions},
    {"MaxUnpool", 9, max_unpool, kKeepsHalves},
    {"AveragePool", 1,
     [](const Node& n) { return average_pool(n[0], window_of(n), n.flag("count_include_pad")); }},
    {"LpPool", 2, lp_pool},
    {"GlobalMaxPool", 1, [](const Node& n) { return max(n[0], axes_from(n[0], 2), kKeepDims); }},
    {"GlobalAveragePool", 1,
     [](const Node& n) { return mean(n[0], axes_from(n[0], 2), kKeepDims); }},
    {"GlobalLpPool", 2, global_lp_pool},
};

}  // namespace

Operators pooling_operators() { return kPooling; }

}  // namespace braze::onnx
