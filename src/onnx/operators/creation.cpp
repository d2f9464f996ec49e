// Tensors made from attributes and shapes.
#include "onnx/node.h"

namespace braze::onnx {
namespace {

template <class T>
Array list_of(const std::vector<T>& values) {
  if constexpr (std::is_same_v<T, std::string>) {
    return Array::of_strings(values, {std::ssize(values)});
  } else {
    return Array::of(values, {std::ssize(values)});
  }
}

template <class T>
std::optional<Array> literal(const Node& n, const std::string& name) {
  if (n.has(name)) return list_of(std::vector{n.attr<T>(name)}).reshaped({});
  if (n.has(name + "s")) return list_of(n.attr<std::vector<T>>(name + "s"));
  return {};
}

Array constant_value(const Node& n) {
  if (auto value = literal<int64_t>(n, "value_int")) return *value;
  if (auto value = literal<float>(n, "value_float")) return *value;
  if (auto value = literal<std::string>(n, "value_string")) return *value;
  return n.attr<Array>(n.has("sparse_value") ? "sparse_value" : "value");
}

Tensor constant_of_shape(const Node& n) {
  Tensor value = n.has("value") ? prim::constant(n.graph(), n.attr<Array>("value"))
                                : scalar(n.graph(), DType::F32, 0);
  return prim::fill(reshape(value, {}), n.integers(0, sym::kSizes));
}

Tensor shape_of(const Node& n) {
  int64_t rank = n[0].rank();
  auto end_at = [&](int64_t i) { return std::clamp<int64_t>(i < 0 ? i + rank : i, 0, rank); };
  int64_t start = end_at(n.int_attr("start", 0));
  int64_t end = std::max(start, end_at(n.int_attr("end", rank)));
  return from_sizes(n.graph(), part(n[0].shape(), start, end));
}

Tensor real_range(const Node& n) {
  Tensors ends = map(n.inputs(), [](Tensor x) { return cast(reshape(x, {}), DType::F64); });
  Tensor steps = relu(ceil((ends[1] - ends[0]) / ends[2]));
  Dim count = prim::bind(cast(steps, DType::I64), sym::kSizes);
  return reshape(n[0], {}) + cast(arange(n.graph(), count), n[0].dtype()) * reshape(n[2], {});
}

Tensor range(const Node& n) {
  if (is_float(n[2].dtype())) return real_range(n);
  sym::Expr start = n.integer(0);
  sym::Expr step = n.integer(2);
  sym::Expr stride = sym::max(step, -step);
  require_at_most(n.graph(), 1, stride, "a range cannot have a step of 0");
  sym::Expr distance = (n.integer(1) - start) * sym::clamp(step, -1, 1);
  Dim count = ceil_div(sym::max(distance, 0), stride);
  return cast(prim::iota(n.graph(), {count}, start + sym::index(0, count) * step), n[0].dtype());
}

Tensor eye_like(const Node& n) {
  require(n[0].rank() == 2, "{} is not a matrix", n[0].type());
  Tensor diagonal = diagonals(n.graph(), n[0].shape());
  return cast(equal(diagonal, n.int_attr("k", 0)), n.dtype_attr("dtype", n[0].dtype()));
}

constexpr Operator kCreation[] = {
    {"Constant", 1, [](const Node& n) { return prim::constant(n.graph(), constant_value(n)); }},
    {"ConstantOfShape", 9, constant_of_shape},
    {"Shape", 1, shape_of, kKeepsHalves},
    {"Size", 1, [](const Node& n) { return from_size(n.graph(), n[0].size()); }, kKeepsHalves},
    {"Range", 11, range},
    {"EyeLike", 9, eye_like, kKeepsHalves},
};

}  // namespace

Operators creation_operators() { return kCreation; }

}  // namespace braze::onnx
