// Elementwise arithmetic and logic.
#include "onnx/node.h"

namespace braze::onnx {
namespace {

constexpr Operator kMath[] = {
    {"Add", 7, [](const Node& n) { return n[0] + n[1]; }},
    {"Identity", 1, [](const Node& n) { return n.value(0); }, kKeepsHalves},
};

}  // namespace

Operators math_operators() { return kMath; }

}  // namespace braze::onnx
