// Operators that draw random numbers. One with a seed draws the same numbers on every run.
#include "ops/random.h"

#include <bit>

#include "graph/fold.h"
#include "onnx/node.h"
#include "ops/expect.h"

namespace braze::onnx {
namespace {

Tensor key(const Node& n) {
  if (!n.has("seed")) return random_key(n.graph(), {});
  return random_key(n.graph(), std::bit_cast<uint32_t>(n.float_attr("seed", 0)));
}

/// The type to draw numbers in, for a result of `type`.
Type drawn(const Type& type) {
  return {type.dtype == DType::F64 ? DType::F64 : DType::F32, type.shape};
}

Type listed_type(const Node& n) {
  Extents shape = n.attr<Extents>("shape");
  require(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }),
          "the shape {} has a negative size", shape);
  return {n.dtype_attr("dtype", DType::F32), to_shape(shape)};
}

Type type_like_input(const Node& n) { return {n.dtype_attr("dtype", n[0].dtype()), n[0].shape()}; }

template <Type (*kType)(const Node&)>
Tensor normal(const Node& n) {
  Type type = kType(n);
  Tensor unit = random_normal(key(n), drawn(type));
  return cast(unit * n.float_attr("scale", 1) + n.float_attr("mean", 0), type.dtype);
}

template <Type (*kType)(const Node&)>
Tensor uniform(const Node& n) {
  Type type = kType(n);
  double low = n.float_attr("low", 0);
  return cast(random_uniform(key(n), drawn(type)) * (n.float_attr("high", 1) - low) + low,
              type.dtype);
}

Tensor bernoulli(const Node& n) {
  return cast(random_uniform(key(n), drawn(n[0].type())) < widen(n[0]), type_like_input(n).dtype);
}

Tensor multinomial(const Node& n) {
  int64_t count = n.int_attr("sample_size", 1);
  require(count >= 0, "sample_size cannot be {}", count);
  return cast(random_classes(key(n), n[0], count), n.dtype_attr("dtype", DType::I32));
}

Tensors dropout(const Node& n) {
  Tensor x = n[0];
  Tensor is_training = n.has_input(2) ? only_element(n[2], "training_mode") : Tensor();
  if (!is_training || uniform_value(is_training) == Scalar{DType::Bool, 0}) {
    return {x, full(n.graph(), {n.opset() < 10 ? x.dtype() : DType::Bool, x.shape()}, 1)};
  }
  Type type = drawn(x.type());
  Tensor ratio = n.has_input(1) ? cast(only_element(n[1], "the ratio"), type.dtype)
                                : scalar(n.graph(), type.dtype, 0.5);
  ratio = where(is_training, ratio, 0);
  require_all((ratio >= 0) & (ratio < 1), "the ratio must be at least 0 and less than 1");
  Tensor seeded =
      random_key(n.graph(), n.has("seed") ? std::optional(n.int_attr("seed")) : std::nullopt);
  Tensor keeps = random_uniform(seeded, type) >= ratio;
  return {cast(cast(x, type.dtype) * cast(keeps, type.dtype) / (1 - ratio), x.dtype()), keeps};
}

constexpr Operator kRandom[] = {
    {"RandomNormal", 1, normal<listed_type>, kKeepsHalves},
    {"RandomNormalLike", 1, normal<type_like_input>, kKeepsHalves},
    {"RandomUniform", 1, uniform<listed_type>, kKeepsHalves},
    {"RandomUniformLike", 1, uniform<type_like_input>, kKeepsHalves},
    {"Bernoulli", 15, bernoulli, kKeepsHalves},
    {"Multinomial", 7, multinomial},
    {"Dropout", 7, dropout, kKeepsHalves},
};

}  // namespace

Operators random_operators() { return kRandom; }

}  // namespace braze::onnx
