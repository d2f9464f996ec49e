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

Tensor max_unpool(const Node& n) {
  Tensor x = n[0];
  Window window = window_of(n);
  Shape shape = x.shape();
  for (int axis = 2; axis < x.rank(); ++axis) {
    const Slide& slide = window[axis - 2];
    shape[axis] = (shape[axis] - 1) * slide.stride + slide.span() - slide.before - slide.after;
    require_at_most(n.graph(), 0, shape[axis], "the result cannot have the size {}", {shape[axis]});
  }
  Tensor places = with_shape(n[1], x.shape(), "the shapes of the values and the indices");
  Tensor result = reshape(prim::scatter(zeros(n.graph(), {x.dtype(), {product(shape)}}), x,
                                        {cast(places, DType::I64)}, {}),
                          shape);
  if (!n.has_input(2)) return result;
  Shape growth = n.integers(2, sym::kSizes);
  require(growth.size() == shape.size(), "the output shape {} does not fit {}", growth, x.type());
  for (size_t axis = 0; axis < shape.size(); ++axis) growth[axis] = growth[axis] - shape[axis];
  return pad(result, Shape(x.rank()), growth);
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
