// Changes of dtype.
#include "onnx/node.h"
#include "ops/convert.h"

namespace braze::onnx {
namespace {

DType target(const Node& n) { return to_dtype(n.int_attr("to")); }

Tensor converted(const Node& n, DType dtype) {
  auto direction =
      static_cast<Narrowing::Direction>(n.choice("round_mode", {"up", "down", "nearest"}));
  return convert(n[0], dtype, {n.flag("saturate", true), direction});
}

constexpr Operator kConversion[] = {
    {"Cast", 6, [](const Node& n) { return converted(n, target(n)); }, kKeepsHalves},
    {"CastLike", 15, [](const Node& n) { return converted(n, n[1].dtype()); }, kKeepsHalves},
    {"BitCast", 26, [](const Node& n) { return reinterpret(n[0], target(n)); }, kKeepsHalves},
};

}  // namespace

Operators conversion_operators() { return kConversion; }

}  // namespace braze::onnx
