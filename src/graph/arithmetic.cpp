#include "graph/arithmetic.h"

#include <cmath>

#include "base/error.h"

namespace braze {
namespace {

using enum ScalarOp;

double on_reals(ScalarOp op, double a, double b, double c) {
  switch (op) {
    case Neg: return -a;
    case Abs: return std::abs(a);
    case Sqrt: return std::sqrt(a);
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case Round: return std::rint(a);
    case Exp: return std::exp(a);
    case Expm1: return std::expm1(a);
    case Log: return std::log(a);
    case Log1p: return std::log1p(a);
    case Tanh: return std::tanh(a);
    case Erf: return std::erf(a);
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Atan: return std::atan(a);
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Rem: return std::fmod(a, b);
    case Pow: return std::pow(a, b);
    case Min: return a < b || std::isnan(a) ? a : b;
    case Max: return a > b || std::isnan(a) ? a : b;
    case Less: return a < b;
    case LessEqual: return a <= b;
    case Equal: return a == b;
    case Fma: return std::fma(a, b, c);
    default: bug("{} does not take floats", op);
  }
}

/// `T` is the 64-bit type with the operands' signedness. The caller keeps the low bits.
template <class T>
uint64_t on_integers(ScalarOp op, T a, T b, T c) {
  auto x = static_cast<uint64_t>(a);
  auto y = static_cast<uint64_t>(b);
  bool is_negative = std::is_signed_v<T> && x >> 63;
  bool by_minus_one = std::is_signed_v<T> && y == ~0ULL;
  switch (op) {
    case Neg: return -x;
    case Abs: return is_negative ? -x : x;
    case Not: return ~x;
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return b == 0 ? 0 : by_minus_one ? -x : a / b;
    case Rem: return b == 0 || by_minus_one ? 0 : a % b;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case And: return x & y;
    case Or: return x | y;
    case Xor: return x ^ y;
    case Shl: return y < 64 ? x << y : 0;
    case Shr: return y < 64 ? a >> y : is_negative ? ~0ULL : 0;
    case Less: return a < b;
    case LessEqual: return a <= b;
    case Equal: return a == b;
    case Fma: return x * y + static_cast<uint64_t>(c);
    default: bug("{} does not take integers", op);
  }
}

Scalar convert(Scalar x, DType dtype) {
  if (is_float(x.dtype)) return Scalar::real(dtype, x.to_real());
  if (x.dtype != DType::U64 || !is_float(dtype)) return Scalar::integer(dtype, x.to_integer());
  return Scalar::real(dtype, dtype == DType::F32 ? static_cast<float>(x.bits) : x.to_real());
}

}  // namespace

Scalar apply(ScalarOp op, DType result, std::span<const Scalar> operands) {
  const Scalar& a = operands.front();
  const Scalar& b = operands[operands.size() > 1 ? 1 : 0];
  const Scalar& c = operands.back();
  if (op == Select) return a.bits ? b : c;
  if (op == Cast) return convert(a, result);
  if (op == Bitcast) return {result, a.bits};
  if (is_float(a.dtype)) {
    return Scalar::real(result, on_reals(op, a.to_real(), b.to_real(), c.to_real()));
  }
  uint64_t bits = is_signed(a.dtype)
                      ? on_integers(op, a.to_integer(), b.to_integer(), c.to_integer())
                      : on_integers(op, a.bits, b.bits, c.bits);
  return Scalar::integer(result, static_cast<int64_t>(result == DType::Bool ? bits & 1 : bits));
}

}  // namespace braze
