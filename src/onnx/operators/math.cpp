// Elementwise arithmetic and logic.
#include <cfloat>
#include <cmath>

#include "onnx/node.h"
#include "ops/convert.h"
#include "ops/strings.h"

namespace braze::onnx {
namespace {

template <Tensor (*f)(Tensor)>
Tensor unary(const Node& n) {
  return f(n[0]);
}

/// `op` over all the inputs, from the left.
template <ScalarOp op>
Tensor chain(const Node& n) {
  Tensor result = n[0];
  for (int i = 1; i < n.input_count(); ++i) result = apply(op, result, n[i]);
  return result;
}

Tensor clip_to_inputs(const Node& n) {
  Tensor x = n.has_input(1) ? maximum(n[0], reshape(n[1], {})) : n[0];
  return n.has_input(2) ? minimum(x, reshape(n[2], {})) : x;
}

/// Input 0 in a dtype that can be compared.
Tensor decoded(const Node& n) { return is_float(n[0].dtype()) ? n[0] : convert(n[0], DType::F32); }

Tensor infinities(const Node& n) {
  Tensor x = n[0];
  bool negative = n.flag("detect_negative", true);
  bool positive = n.flag("detect_positive", true);
  if (negative != positive) return equal(x, positive ? HUGE_VAL : -HUGE_VAL);
  return positive ? is_inf(x) : zeros(n.graph(), {DType::Bool, x.shape()});
}

Tensor shift(const Node& n) {
  return n.choice("direction", {"LEFT", "RIGHT"}) == 0 ? n[0] << n[1] : n[0] >> n[1];
}

Tensor equality(const Node& n) {
  return n[0].dtype() == DType::String ? equal_strings(n[0], n[1]) : equal(n[0], n[1]);
}

constexpr Operator kMath[] = {
    {"Add", 7, [](const Node& n) { return n[0] + n[1]; }},
    {"Sub", 7, [](const Node& n) { return n[0] - n[1]; }},
    {"Mul", 7, [](const Node& n) { return n[0] * n[1]; }},
    {"Div", 7, [](const Node& n) { return n[0] / n[1]; }},
    {"Pow", 7, [](const Node& n) { return pow(n[0], n[1]); }},
    {"Mod", 10, [](const Node& n) { return n.flag("fmod") ? fmod(n[0], n[1]) : mod(n[0], n[1]); }},
    {"Neg", 6, [](const Node& n) { return -n[0]; }},
    {"Reciprocal", 6, [](const Node& n) { return 1 / n[0]; }},

    {"Sum", 6, chain<ScalarOp::Add>},
    {"Min", 6, chain<ScalarOp::Min>},
    {"Max", 6, chain<ScalarOp::Max>},
    {"Mean", 6, [](const Node& n) { return chain<ScalarOp::Add>(n) / n.input_count(); }},
    {"Clip", 6,
     [](const Node& n) {
       return clip(n[0], n.float_attr("min", -FLT_MAX), n.float_attr("max", FLT_MAX));
     }},
    {"Clip", 11, clip_to_inputs},

    {"Abs", 6, unary<abs>},
    {"Sign", 9, unary<sign>},
    {"Floor", 6, unary<floor>},
    {"Ceil", 6, unary<ceil>},
    {"Round", 11, unary<round>},
    {"Sqrt", 6, unary<sqrt>},
    {"Exp", 6, unary<exp>},
    {"Expm1", 29, unary<expm1>},
    {"Log", 6, unary<log>},
    {"Log1p", 29, unary<log1p>},
    {"Erf", 9, unary<erf>},
    {"Sin", 7, unary<sin>},
    {"Cos", 7, unary<cos>},
    {"Tan", 7, unary<tan>},
    {"Asin", 7, unary<asin>},
    {"Acos", 7, unary<acos>},
    {"Atan", 7, unary<atan>},
    {"Sinh", 9, unary<sinh>},
    {"Cosh", 9, unary<cosh>},
    {"Tanh", 6, unary<tanh>},
    {"Asinh", 9, unary<asinh>},
    {"Acosh", 9, unary<acosh>},
    {"Atanh", 9, unary<atanh>},

    {"IsNaN", 9, [](const Node& n) { return is_nan(decoded(n)); }},
    {"IsInf", 10, infinities},
    {"Equal", 7, equality},
    {"Less", 7, [](const Node& n) { return n[0] < n[1]; }},
    {"LessOrEqual", 12, [](const Node& n) { return n[0] <= n[1]; }},
    {"Greater", 7, [](const Node& n) { return n[0] > n[1]; }},
    {"GreaterOrEqual", 12, [](const Node& n) { return n[0] >= n[1]; }},
    {"Where", 9, [](const Node& n) { return where(n[0], n[1], n[2]); }, kKeepsHalves},

    {"Not", 1, [](const Node& n) { return ~n[0]; }},
    {"And", 7, [](const Node& n) { return n[0] & n[1]; }},
    {"Or", 7, [](const Node& n) { return n[0] | n[1]; }},
    {"Xor", 7, [](const Node& n) { return n[0] ^ n[1]; }},
    {"BitwiseNot", 18, [](const Node& n) { return ~n[0]; }},
    {"BitwiseAnd", 18, [](const Node& n) { return n[0] & n[1]; }},
    {"BitwiseOr", 18, [](const Node& n) { return n[0] | n[1]; }},
    {"BitwiseXor", 18, [](const Node& n) { return n[0] ^ n[1]; }},
    {"BitShift", 11, shift},
};

}  // namespace

Operators math_operators() { return kMath; }

}  // namespace braze::onnx
