#include "ops/elementwise.h"

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/ranges.h"
#include "graph/fold.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

using enum ScalarOp;

/// Past this, x^2 + 1 is x^2 even in f64.
constexpr double kLarge = 0x1p28;

Tensors of_one_dtype(const Operand& a, const Operand& b) {
  const Tensor* model = std::get_if<Tensor>(&a.value);
  if (!model) model = std::get_if<Tensor>(&b.value);
  invariant(model != nullptr, "neither operand is a tensor");
  Tensors both{a.like(*model), b.like(*model)};
  require(both[0].dtype() == both[1].dtype(), "the operands {} and {} differ in dtype",
          both[0].type(), both[1].type());
  return both;
}

/// The low six bits of an exponent decide every power that does not overflow, except for parity.
Tensor integer_power(Tensor base, Tensor exponent) {
  Tensor e = cast(exponent, DType::I64);
  Tensor bits = where((e < 0) | (e > 63), (e & 1) + 62, e);
  Tensor result = from_size(base.graph(), 1, base.dtype());
  Tensor power = base;
  for (int bit = 1; bit < 64; bit *= 2, power = square(power)) {
    result = where(equal(bits & bit, 0), result, result * power);
  }
  return where((exponent < 0) & ~equal(abs(base), 1), 0, result);
}

/// `x` to a power that takes a few instructions, or none.
Tensor cheap_power(Tensor x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return square(x);
  if (exponent == 3) return square(x) * x;
  if (!is_float(x.dtype())) return {};
  if (exponent == -1) return 1 / x;
  if (exponent == 0.5) return where(is_inf(x), abs(x), abs(sqrt(x)));
  return {};
}

/// The odd function that is `f` from 0 up. Unlike a product with the sign, it has its slope at 0.
Tensor odd(Tensor x, Tensor (*f)(Tensor)) {
  Tensor y = f(where(x < 0, -x, x));
  return where(x < 0, -y, y);
}

}  // namespace

Tensor Operand::like(Tensor other) const {
  auto real = [&](double number) { return scalar(other.graph(), other.dtype(), number); };
  auto size = [&](const sym::Expr& x) { return from_size(other.graph(), x, other.dtype()); };
  return std::visit(Cases{[](Tensor x) { return x; }, real, size}, value);
}

Tensor apply(ScalarOp op, const Operand& a, const Operand& b) {
  return prim::map(op, broadcast(of_one_dtype(a, b)));
}

Tensor cast(Tensor x, DType dtype) { return prim::cast(x, dtype); }
Tensor widen(Tensor x) { return is_half(x.dtype()) ? cast(x, DType::F32) : x; }

Tensor operator-(Tensor x) { return prim::map(Neg, {x}); }
Tensor operator+(const Operand& a, const Operand& b) { return apply(Add, a, b); }
Tensor operator-(const Operand& a, const Operand& b) { return apply(Sub, a, b); }
Tensor operator*(const Operand& a, const Operand& b) { return apply(Mul, a, b); }
Tensor operator/(const Operand& a, const Operand& b) { return apply(Div, a, b); }

Tensor operator~(Tensor x) { return prim::map(Not, {x}); }
Tensor operator&(const Operand& a, const Operand& b) { return apply(And, a, b); }
Tensor operator|(const Operand& a, const Operand& b) { return apply(Or, a, b); }
Tensor operator^(const Operand& a, const Operand& b) { return apply(Xor, a, b); }
Tensor operator<<(const Operand& a, const Operand& b) { return apply(Shl, a, b); }
Tensor operator>>(const Operand& a, const Operand& b) { return apply(Shr, a, b); }

Tensor operator<(const Operand& a, const Operand& b) { return apply(Less, a, b); }
Tensor operator<=(const Operand& a, const Operand& b) { return apply(LessEqual, a, b); }
Tensor operator>(const Operand& a, const Operand& b) { return apply(Less, b, a); }
Tensor operator>=(const Operand& a, const Operand& b) { return apply(LessEqual, b, a); }
Tensor equal(const Operand& a, const Operand& b) { return apply(Equal, a, b); }

Tensor where(Tensor condition, const Operand& a, const Operand& b) {
  require(condition.dtype() == DType::Bool, "the condition is {}, not bool", condition.type());
  return prim::map(Select, broadcast(join(Tensors{condition}, of_one_dtype(a, b))));
}

Tensor minimum(const Operand& a, const Operand& b) { return apply(Min, a, b); }
Tensor maximum(const Operand& a, const Operand& b) { return apply(Max, a, b); }
Tensor clip(Tensor x, const Operand& lo, const Operand& hi) { return minimum(maximum(x, lo), hi); }

Tensor fmod(const Operand& a, const Operand& b) { return apply(Rem, a, b); }

Tensor mod(Tensor a, const Operand& b) {
  Tensor divisor = b.like(a);
  Tensor rest = fmod(a, divisor);
  Tensor exact = equal(rest, 0);
  Tensor result = where(~exact & ((rest < 0) ^ (divisor < 0)), rest + divisor, rest);
  return is_float(a.dtype()) ? where(exact, sign(divisor) * abs(rest), result) : result;
}

Tensor pow(Tensor base, const Operand& exponent) {
  Tensor e = exponent.like(base);
  if (auto known = uniform_value(e)) {
    if (Tensor result = cheap_power(base, known->to_real())) return broadcast({result, e})[0];
  }
  if (is_integer(base.dtype()) && is_integer(e.dtype())) return integer_power(base, e);
  if (base.dtype() == e.dtype()) return apply(Pow, base, e);
  return cast(apply(Pow, cast(base, DType::F64), cast(e, DType::F64)), base.dtype());
}

Tensor abs(Tensor x) { return prim::map(Abs, {x}); }
Tensor sign(Tensor x) { return where(x > 0, 1, where(x < 0, -1, x)); }
Tensor floor(Tensor x) { return prim::map(Floor, {x}); }
Tensor ceil(Tensor x) { return prim::map(Ceil, {x}); }
Tensor round(Tensor x) { return prim::map(Round, {x}); }
Tensor is_nan(Tensor x) { return ~equal(x, x); }
Tensor is_inf(Tensor x) { return equal(abs(x), HUGE_VAL); }

Tensor square(Tensor x) { return x * x; }
Tensor sqrt(Tensor x) { return prim::map(Sqrt, {x}); }
Tensor exp(Tensor x) { return prim::map(Exp, {x}); }
Tensor expm1(Tensor x) { return prim::map(Expm1, {x}); }
Tensor log(Tensor x) { return prim::map(Log, {x}); }
Tensor log1p(Tensor x) { return prim::map(Log1p, {x}); }
Tensor erf(Tensor x) { return prim::map(Erf, {x}); }

Tensor sin(Tensor x) { return prim::map(Sin, {x}); }
Tensor cos(Tensor x) { return prim::map(Cos, {x}); }
Tensor tan(Tensor x) { return sin(x) / cos(x); }
Tensor asin(Tensor x) { return atan(x / sqrt((1 - x) * (1 + x))); }
Tensor acos(Tensor x) { return 2 * atan(sqrt((1 - x) / (1 + x))); }
Tensor atan(Tensor x) { return prim::map(Atan, {x}); }

Tensor sinh(Tensor x) { return tanh(x) * cosh(x); }
Tensor tanh(Tensor x) { return prim::map(Tanh, {x}); }

Tensor cosh(Tensor x) {
  // exp(x) overflows a little before cosh(x) does.
  Tensor root = exp(0.5 * where(x < 0, -x, x));
  return 0.5 * root * root + 0.5 / square(root);
}

Tensor asinh(Tensor x) {
  return odd(x, [](Tensor a) {
    Tensor near = log1p(a * (1 + a / (1 + sqrt(1 + square(a)))));
    return where(a > kLarge, log(a) + std::numbers::ln2, near);
  });
}

Tensor acosh(Tensor x) {
  Tensor near = log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1));
  return where(x > kLarge, log(x) + std::numbers::ln2, near);
}

Tensor atanh(Tensor x) {
  return odd(x, [](Tensor a) { return 0.5 * log1p(2 * a / (1 - a)); });
}

}  // namespace braze::ops
