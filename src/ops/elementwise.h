#pragma once

#include <variant>

#include "graph/graph.h"

namespace braze::ops {

/// A tensor, or a number or size that takes the dtype of the tensor beside it.
struct Operand {
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Tensor x) : value(x) {}
  Operand(double number) : value(number) {}
  Operand(const sym::Expr& size) : value(size) {}
  template <std::integral T>
  Operand(T number) : value(sym::Expr(number)) {}
  // NOLINTEND(google-explicit-constructor)

  /// The tensor, or the number as a scalar with the graph and dtype of `other`.
  Tensor like(Tensor other) const;

  std::variant<Tensor, double, sym::Expr> value;
};

/// `op` of operands of one dtype, broadcast together. At least one is a tensor.
Tensor apply(ScalarOp op, const Operand& a, const Operand& b);

Tensor cast(Tensor x, DType dtype);

/// f16 and bf16 as f32, and any other dtype as it is.
Tensor widen(Tensor x);

Tensor operator-(Tensor x);
Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);

/// Integers round toward zero.
Tensor operator/(const Operand& a, const Operand& b);

/// Logical on bool, and bitwise on integers.
Tensor operator~(Tensor x);
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator<<(const Operand& a, const Operand& b);
Tensor operator>>(const Operand& a, const Operand& b);

Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);

/// Elementwise, where `==` asks whether two tensors are the same node.
Tensor equal(const Operand& a, const Operand& b);

/// At least one of `a` and `b` is a tensor.
Tensor where(Tensor condition, const Operand& a, const Operand& b);

Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);
Tensor clip(Tensor x, const Operand& lo, const Operand& hi);

/// The remainder with the sign of `a`, and the one with the sign of `b`.
Tensor fmod(const Operand& a, const Operand& b);
Tensor mod(Tensor a, const Operand& b);

/// The result has the dtype of `base`, whatever that of `exponent`.
Tensor pow(Tensor base, const Operand& exponent);

Tensor abs(Tensor x);
Tensor sign(Tensor x);
Tensor floor(Tensor x);
Tensor ceil(Tensor x);
Tensor round(Tensor x);
Tensor is_nan(Tensor x);
Tensor is_inf(Tensor x);

Tensor square(Tensor x);
Tensor sqrt(Tensor x);
Tensor exp(Tensor x);
Tensor expm1(Tensor x);
Tensor log(Tensor x);
Tensor log1p(Tensor x);
Tensor erf(Tensor x);

Tensor sin(Tensor x);
Tensor cos(Tensor x);
Tensor tan(Tensor x);
Tensor asin(Tensor x);
Tensor acos(Tensor x);
Tensor atan(Tensor x);
Tensor sinh(Tensor x);
Tensor cosh(Tensor x);
Tensor tanh(Tensor x);
Tensor asinh(Tensor x);
Tensor acosh(Tensor x);
Tensor atanh(Tensor x);

}  // namespace braze::ops
