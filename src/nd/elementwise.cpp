#include "braze/nd/elementwise.h"

#include "nd/step.h"
#include "ops/convert.h"
#include "ops/floats.h"

namespace braze::nd {
namespace {

// Those for arrays would hide them.
// NOLINTBEGIN(misc-unused-using-decls): it does not see the uses of operators.
using ops::operator+, ops::operator-, ops::operator*, ops::operator/, ops::operator~;
using ops::operator&, ops::operator|, ops::operator^, ops::operator<<, ops::operator>>;
using ops::operator<, ops::operator<=, ops::operator>, ops::operator>=;
// NOLINTEND(misc-unused-using-decls)

// What operands are converted to.
DType common(const NdArrays& arrays) { return result_type(arrays); }
DType real(const NdArrays& arrays) { return float_type(arrays); }
DType truth(const NdArrays&) { return DType::Bool; }

Tensor if_float(Tensor x, Tensor (*f)(Tensor)) { return is_float(x.dtype()) ? f(x) : x; }

Tensor float_test(Tensor x, Tensor (*test)(Tensor)) {
  return is_float(x.dtype()) ? test(x) : ops::zeros(x.graph(), {DType::Bool, x.shape()});
}

}  // namespace

#define BRAZE_UNARY(name, dtype, formula)                            \
  NdArray name(const NdArray& x) {                                   \
    return calculate(dtype({x}), {x}, [](const Operands& operands) { \
      Tensor x = operands[0];                                        \
      return formula;                                                \
    });                                                              \
  }

#define BRAZE_BINARY(name, dtype, formula)                                     \
  NdArray name(const NdArray& x1, const NdArray& x2) {                         \
    return calculate(dtype({x1, x2}), {x1, x2}, [](const Operands& operands) { \
      Tensor a = operands[0];                                                  \
      Tensor b = operands[1];                                                  \
      return formula;                                                          \
    });                                                                        \
  }

// clang-format off
BRAZE_UNARY(abs,            common, ops::abs(x))
BRAZE_UNARY(acos,           real,   ops::acos(x))
BRAZE_UNARY(acosh,          real,   ops::acosh(x))
BRAZE_UNARY(asin,           real,   ops::asin(x))
BRAZE_UNARY(asinh,          real,   ops::asinh(x))
BRAZE_UNARY(atan,           real,   ops::atan(x))
BRAZE_UNARY(atanh,          real,   ops::atanh(x))
BRAZE_UNARY(bitwise_invert, common, ~x)
BRAZE_UNARY(ceil,           common, if_float(x, ops::ceil))
BRAZE_UNARY(cos,            real,   ops::cos(x))
BRAZE_UNARY(cosh,           real,   ops::cosh(x))
BRAZE_UNARY(erf,            real,   ops::erf(x))
BRAZE_UNARY(exp,            real,   ops::exp(x))
BRAZE_UNARY(expm1,          real,   ops::expm1(x))
BRAZE_UNARY(floor,          common, if_float(x, ops::floor))
BRAZE_UNARY(gelu,           real,   ops::gelu(x))
BRAZE_UNARY(isfinite,       common, ~(float_test(x, ops::is_inf) | float_test(x, ops::is_nan)))
BRAZE_UNARY(isinf,          common, float_test(x, ops::is_inf))
BRAZE_UNARY(isnan,          common, float_test(x, ops::is_nan))
BRAZE_UNARY(log,            real,   ops::log(x))
BRAZE_UNARY(log10,          real,   ops::log_in_base(x, 10))
BRAZE_UNARY(log1p,          real,   ops::log1p(x))
BRAZE_UNARY(log2,           real,   ops::log_in_base(x, 2))
BRAZE_UNARY(logical_not,    truth,  ~x)
BRAZE_UNARY(negative,       common, -x)
BRAZE_UNARY(positive,       common, x)
BRAZE_UNARY(reciprocal,     real,   1 / x)
BRAZE_UNARY(relu,           common, ops::where(x <= 0, 0, x))
BRAZE_UNARY(round,          common, if_float(x, ops::round))
BRAZE_UNARY(rsqrt,          real,   1 / ops::sqrt(x))
BRAZE_UNARY(sigmoid,        real,   ops::sigmoid(x))
BRAZE_UNARY(sign,           common, if_float(ops::sign(x), ops::detach))
BRAZE_UNARY(signbit,        real,   ops::sign_bit(x))
BRAZE_UNARY(silu,           real,   ops::swish(x))
BRAZE_UNARY(sin,            real,   ops::sin(x))
BRAZE_UNARY(sinh,           real,   ops::sinh(x))
BRAZE_UNARY(softplus,       real,   ops::softplus(x))
BRAZE_UNARY(sqrt,           real,   ops::sqrt(x))
BRAZE_UNARY(square,         common, x * x)
BRAZE_UNARY(stop_gradient,  common, if_float(x, ops::detach))
BRAZE_UNARY(tan,            real,   ops::tan(x))
BRAZE_UNARY(tanh,           real,   ops::tanh(x))
BRAZE_UNARY(trunc,          common, if_float(x, ops::trunc))

BRAZE_BINARY(add,                 common, a + b)
BRAZE_BINARY(atan2,               real,   ops::atan2(a, b))
BRAZE_BINARY(bitwise_and,         common, a & b)
BRAZE_BINARY(bitwise_left_shift,  common, a << b)
BRAZE_BINARY(bitwise_or,          common, a | b)
BRAZE_BINARY(bitwise_right_shift, common, a >> b)
BRAZE_BINARY(bitwise_xor,         common, a ^ b)
BRAZE_BINARY(copysign,            real,   ops::copy_sign(a, b))
BRAZE_BINARY(divide,              real,   a / b)
BRAZE_BINARY(equal,               common, ops::equal(a, b))
BRAZE_BINARY(floor_divide,        common, ops::floor_divide(a, b))
BRAZE_BINARY(greater,             common, a > b)
BRAZE_BINARY(greater_equal,       common, a >= b)
BRAZE_BINARY(hypot,               real,   ops::hypot(a, b))
BRAZE_BINARY(less,                common, a < b)
BRAZE_BINARY(less_equal,          common, a <= b)
BRAZE_BINARY(logaddexp,           real,   ops::log_add_exp(a, b))
BRAZE_BINARY(logical_and,         truth,  a & b)
BRAZE_BINARY(logical_or,          truth,  a | b)
BRAZE_BINARY(logical_xor,         truth,  a ^ b)
BRAZE_BINARY(maximum,             common, ops::maximum(a, b))
BRAZE_BINARY(minimum,             common, ops::minimum(a, b))
BRAZE_BINARY(multiply,            common, a * b)
BRAZE_BINARY(not_equal,           common, ~ops::equal(a, b))
BRAZE_BINARY(remainder,           common, ops::mod(a, b))
BRAZE_BINARY(subtract,            common, a - b)
BRAZE_BINARY(swiglu,              real,   ops::swish(a) * b)
// clang-format on

NdArray pow(const NdArray& x1, const NdArray& x2) {
  DType dtype = result_type({x1, x2});
  if (!x2.state()->is_weak || !x2.state()->is_computed)
    return calculate(dtype, {x1, x2}, [](const Operands& in) { return ops::pow(in[0], in[1]); });
  // A number is a literal even outside `compile`, so that a square is exact.
  Scalar exponent = Scalar::at(x2.data(), 0);
  return calculate(dtype, {x1}, [=](const Operands& in) {
    Tensor literal = prim::scalar(in.graph, exponent);
    return ops::pow(in[0], is_float(dtype) ? ops::cast(literal, in[0].dtype()) : literal);
  });
}

NdArray nextafter(const NdArray& x1, const NdArray& x2) {
  DType dtype = float_type({x1, x2});
  return apply({converted(x1, dtype), converted(x2, dtype)}, {},
               [](const Operands& in) { return ops::next_after(in[0], in[1]); });
}

NdArray astype(const NdArray& x, DType dtype) {
  require(dtype != DType::String, "an array cannot hold strings");
  return converted(x, dtype);
}

NdArray bitcast(const NdArray& x, DType dtype) {
  return apply(promoted({x}), {},
               [=](const Operands& in) { return ops::regroup_bits(in[0], dtype); });
}

NdArray where(const NdArray& condition, const NdArray& x1, const NdArray& x2) {
  return apply(join(NdArrays{converted(condition, DType::Bool)}, promoted({x1, x2})), {},
               [](const Operands& in) { return ops::where(in[0], in[1], in[2]); });
}

NdArray clip(const NdArray& x, const std::optional<NdArray>& min,
             const std::optional<NdArray>& max) {
  NdArray raised = min ? maximum(x, *min) : x;
  NdArray result = max ? minimum(raised, *max) : raised;
  DType own = result_type({x});
  return is_float(own) == is_float(result.dtype()) ? converted(result, own) : result;
}

}  // namespace braze::nd
