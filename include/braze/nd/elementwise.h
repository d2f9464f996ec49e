// Functions of each element. Operands are broadcast, and promoted to one dtype.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

// clang-format off
#define BRAZE_UNARY_FUNCTIONS(X) \
  X(abs) X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(bitwise_invert) X(ceil) X(cos) \
  X(cosh) X(erf) X(exp) X(expm1) X(floor) X(gelu) X(isfinite) X(isinf) X(isnan) X(log) X(log10) \
  X(log1p) X(log2) X(logical_not) X(negative) X(positive) X(reciprocal) X(relu) X(round) X(rsqrt) \
  X(sigmoid) X(sign) X(signbit) X(silu) X(sin) X(sinh) X(softplus) X(sqrt) X(square) \
  X(stop_gradient) X(tan) X(tanh) X(trunc)

#define BRAZE_BINARY_FUNCTIONS(X) \
  X(add) X(atan2) X(bitwise_and) X(bitwise_left_shift) X(bitwise_or) X(bitwise_right_shift) \
  X(bitwise_xor) X(copysign) X(divide) X(equal) X(floor_divide) X(greater) X(greater_equal) \
  X(hypot) X(less) X(less_equal) X(logaddexp) X(logical_and) X(logical_or) X(logical_xor) \
  X(maximum) X(minimum) X(multiply) X(nextafter) X(not_equal) X(pow) X(remainder) X(subtract) \
  X(swiglu)
// clang-format on

#define BRAZE_DECLARE(name) NdArray name(const NdArray& x);
BRAZE_UNARY_FUNCTIONS(BRAZE_DECLARE)
#undef BRAZE_DECLARE
#define BRAZE_DECLARE(name) NdArray name(const NdArray& x1, const NdArray& x2);
BRAZE_BINARY_FUNCTIONS(BRAZE_DECLARE)
#undef BRAZE_DECLARE

NdArray astype(const NdArray& x, DType dtype);

/// The same bits as `dtype`. Where that has another width, the last axis grows or shrinks.
NdArray bitcast(const NdArray& x, DType dtype);
NdArray where(const NdArray& condition, const NdArray& x1, const NdArray& x2);
NdArray clip(const NdArray& x, const std::optional<NdArray>& min,
             const std::optional<NdArray>& max);

inline NdArray operator-(const NdArray& x) { return negative(x); }
inline NdArray operator~(const NdArray& x) { return bitwise_invert(x); }

template <class A, class B>
concept HasArray = std::same_as<A, NdArray> || std::same_as<B, NdArray>;

#define BRAZE_OPERATOR(op, name)                \
  template <class A, class B>                   \
    requires HasArray<A, B>                     \
  NdArray operator op(const A& a, const B& b) { \
    return name(a, b);                          \
  }
BRAZE_OPERATOR(+, add)
BRAZE_OPERATOR(-, subtract)
BRAZE_OPERATOR(*, multiply)
BRAZE_OPERATOR(/, divide)
BRAZE_OPERATOR(%, remainder)
BRAZE_OPERATOR(&, bitwise_and)
BRAZE_OPERATOR(|, bitwise_or)
BRAZE_OPERATOR(^, bitwise_xor)
BRAZE_OPERATOR(<, less)
BRAZE_OPERATOR(<=, less_equal)
BRAZE_OPERATOR(>, greater)
BRAZE_OPERATOR(>=, greater_equal)
#undef BRAZE_OPERATOR

}  // namespace braze::nd
#pragma GCC visibility pop
