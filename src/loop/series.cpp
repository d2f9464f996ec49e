#include "loop/series.h"

#include <cmath>
#include <numbers>

#include "base/ranges.h"
#include "loop/arithmetic.h"

namespace braze::loop::series {
namespace {

using enum DType;
using std::numbers::pi;

struct Format {
  DType bits;  ///< The signed integer of the same width.
  int fraction, bias;
  double ln2[2], half_pi[3];  ///< As sums, each part rounded to the dtype.

  /// Adding this to a small float rounds it to a whole number, which lands in the low bits.
  double rounder() const { return std::ldexp(1.5, fraction); }
};

// clang-format off
constexpr Format kF32{I32, 23, 127, {0x1.62e43p-1, -0x1.05c61p-29},
                      {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50}};
constexpr Format kF64{I64, 52, 1023, {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
                      {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};
// clang-format on

const Format& format(Value x) { return x->dtype == F32 ? kF32 : kF64; }
Value bits(Value x) { return bitcast(x, format(x).bits); }
Value sign_bit(Value x) { return bits(x) & bits(like(x, -0.0)); }
Value flip(Value x, Value sign) { return bitcast(bits(x) ^ sign, x->dtype); }
double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

/// The sum of `coefficient(k) * x^k`, up to the terms that are lost in rounding for |x| <= `reach`.
Value sum(Value x, double reach, double (*coefficient)(int)) {
  double negligible = std::ldexp(std::abs(coefficient(0)), -format(x).fraction - 2);
  int k = 0;
  while (std::abs(coefficient(k + 1)) * std::pow(reach, k + 1) > negligible) ++k;
  Value total = like(x, coefficient(k));
  while (--k >= 0) total = fma(total, x, coefficient(k));
  return total;
}

/// x = n * period + rest, for a whole n.
struct Reduction {
  Value n, rest;

  Reduction(Value x, std::span<const double> period) : rest(x) {
    Value rounded = fma(x, 1 / (period[0] + period[1]), format(x).rounder());
    n = bits(rounded) - bits(like(x, format(x).rounder()));
    for (double part : period) rest = fma(rounded - format(x).rounder(), -part, rest);
  }
};

/// 2^n as a float like `x`, which must be a normal one.
Value power_of_two(Value x, Value n) {
  return bitcast((n + format(x).bias) << format(x).fraction, x->dtype);
}

Value expm1_near_zero(Value x) {
  return fma(x * x, sum(x, 0.35, [](int k) { return 1 / factorial(k + 2); }), x);
}

/// The sine of `x >= 0` plus `quarters` of a turn.
Value wave(Value x, int quarters) {
  auto [n, r] = Reduction(x, format(x).half_pi);
  n = n + quarters;
  Value z = r * r;
  Value sine = fma(r * z, sum(-z, 0.7, [](int k) { return -1 / factorial(2 * k + 3); }), r);
  Value cosine = sum(-z, 0.7, [](int k) { return 1 / factorial(2 * k); });
  return flip(select(equal(n & 1, 0), sine, cosine), n >> 1 << (8 * size_of(x->dtype) - 1));
}

/// `near` where `x` is small enough for three parts of pi, and elsewhere the C library's `op`.
Value unless_far(Value x, Value near, ScalarOp op) {
  Builder& builder = *x.builder;
  Value is_far = less(like(x, 0x1p20), abs(x));
  Value trips = cast(builder.fold(ScalarOp::Or, is_far), I64);
  // The loop runs once or never. It carries `x`, or the call would be hoisted out of it.
  return builder.loop(like(trips, 0), trips, {near, x}, [&](Value, const Values& carried) {
    return Values{select(is_far, apply(op, carried[1]), carried[0]), carried[1]};
  })[0];
}

}  // namespace

Value exp(Value x) {
  const Format& f = format(x);
  auto [n, r] = Reduction(clamp(x, -0.7 * (f.bias + f.fraction + 2), 0.7 * (f.bias + 2)), f.ln2);
  // Two factors, since 2^n itself may be out of range when the product is not.
  return (expm1_near_zero(r) + 1) * power_of_two(x, n >> 1) * power_of_two(x, n - (n >> 1));
}

Value expm1(Value x) {
  const Format& f = format(x);
  auto [n, r] = Reduction(clamp(x, -f.fraction, f.ln2[0] * (f.bias + 1.25)), f.ln2);
  Value half = power_of_two(x, n - 1);
  return select(less(abs(x), 0x1p-60), x, fma(half, expm1_near_zero(r), half - 0.5) * 2);
}

Value tanh(Value x) {
  Value t = expm1(min(abs(x), 20) * 2);
  return flip(t / (t + 2), sign_bit(x));
}

Value log(Value x) {
  const Format& f = format(x);
  Value is_tiny = less(x, std::ldexp(1, 1 - f.bias));
  Value normal = bits(select(is_tiny, x * std::ldexp(1, f.fraction), x));
  // x = 2^n (1 + d), where 1 + d lies between the square roots of 1/2 and 2.
  Value n = (normal - bits(like(x, std::sqrt(0.5)))) >> f.fraction;
  Value d = bitcast(normal - (n << f.fraction), x->dtype) - 1;
  n = cast(cast(select(is_tiny, n - f.fraction, n), I32), x->dtype);
  // log(1 + d) = 2 atanh(s), and 2 s = d - s d.
  Value s = d / (d + 2);
  Value tail = fma(s * s, sum(s * s, 0.03, [](int k) { return 2.0 / (2 * k + 3); }), -d);
  Value result = fma(n, f.ln2[0], d + fma(s, tail, n * f.ln2[1]));
  Value special = select(equal(x, 0), like(x, -HUGE_VAL), select(less(x, 0), like(x, NAN), x));
  return select(less(like(x, 0), x) & less(x, HUGE_VAL), result, special);
}

Value log1p(Value x) {
  Value rounded = x + 1;
  Value lost = (x - (rounded - 1)) / rounded;
  return select(equal(rounded, 1), x, log(rounded) + select(equal(lost, lost), lost, 0));
}

Value sin(Value x) { return unless_far(x, flip(wave(abs(x), 0), sign_bit(x)), ScalarOp::Sin); }
Value cos(Value x) { return unless_far(x, wave(abs(x), 1), ScalarOp::Cos); }

Value atan(Value x) {
  // The angle is measured from the nearest of 0, pi/4 and pi/2.
  Value a = abs(x);
  Value is_low = less(a, std::tan(pi / 8));
  Value is_high = less(like(a, std::tan(3 * pi / 8)), a);
  auto by_sector = [&](auto low, auto middle, auto high) {
    return select(is_low, like(a, low), select(is_high, like(a, high), middle));
  };
  Value t = by_sector(a, a - 1, -1) / by_sector(1, a + 1, a);
  Value tail = t * t * sum(-(t * t), 0.172, [](int k) { return -1.0 / (2 * k + 3); });
  Value quarters = by_sector(0, 0.5, 1);
  Value small = fma(quarters, format(x).half_pi[1], t * tail) + t;
  return flip(fma(quarters, format(x).half_pi[0], small), sign_bit(x));
}

Value pow(Value x, Value y) {
  auto is_whole = [](Value v) { return equal(apply(ScalarOp::Floor, v), v); };
  Value size = cast(exp(cast(y, F64) * log(cast(abs(x), F64))), F32);
  Value is_one = equal(y, 0) | equal(x, 1) | (equal(x, -1) & equal(abs(y), HUGE_VAL));
  Value is_odd = is_whole(y) & !is_whole(y * 0.5);
  Value is_complex = less(x, 0) & less(like(x, -HUGE_VAL), x) & !is_whole(y);
  Value result = select(is_odd, flip(size, sign_bit(x)), size);
  return select(is_one, like(x, 1), select(is_complex, like(x, NAN), result));
}

}  // namespace braze::loop::series
