// The coefficients are minimax fits for relative error.
#include "loop/math.h"

#include <numbers>

#include "loop/arithmetic.h"
#include "loop/series.h"

namespace braze::loop {
namespace {

using enum DType;

/// The coefficients start with the constant one.
Value polynomial(Value x, std::initializer_list<double> coefficients) {
  Value sum = like(x, *std::rbegin(coefficients));
  for (auto c = std::rbegin(coefficients) + 1; c != std::rend(coefficients); ++c) {
    sum = fma(sum, x, *c);
  }
  return sum;
}

/// Adding this to a small f32 rounds it to a whole number, which lands in the low bits with twice
/// the bias of an exponent.
constexpr double kRounder = 0x1.8p23 + 254;

/// x times 2 to the n, for a whole n from -250 to 250. `rounded` is n + kRounder.
Value scale(Value x, Value n, Value rounded) {
  const Target& target = x.builder->target();
  if (target.has_scale && x->lanes == target.lanes(F32)) {
    return x.builder->pure({Opcode::Scale, F32, x->lanes, {x.id, n.id}});
  }
  // Two factors, since 2^n itself may be out of range when the product is not.
  Value bits = bitcast(rounded, I32);
  Value half = bits << 22 & 0x7f800000;
  return x * bitcast(half, F32) * bitcast((bits << 23) - half, F32);
}

Value exp(Value x) {
  constexpr double kLn2High = 0x1.62e4p-1;
  x = clamp(x, -104, 89);
  Value rounded = fma(x, std::numbers::log2e, kRounder);
  Value n = rounded - kRounder;
  Value r = fma(n, like(n, kLn2High - std::numbers::ln2), fma(n, -kLn2High, x));
  return scale(
      polynomial(r, {1, 1, 0.499999934, 0.166665201, 0.0416683942, 0.00836878061, 0.0013814467}), n,
      rounded);
}

/// x P(x²) / Q(x²), for an odd function that has reached 1 at `limit`.
Value saturating(Value x, double limit, std::initializer_list<double> p,
                 std::initializer_list<double> q) {
  x = clamp(x, -limit, limit);
  return clamp(x * polynomial(x * x, p) / polynomial(x * x, q), -1, 1);
}

Value tanh(Value x) {
  return saturating(x, 9.1, {1, 0.133744761, 0.00348781189, 2.04811986e-05, 1.31775391e-08},
                    {1, 0.467077911, 0.0258473922, 0.000327292131, 7.70405336e-07});
}

Value erf(Value x) {
  return saturating(
      x, 4, {1.12837911, 0.19354561, 0.0531018227, 0.0038833695, 0.000284566835, 1.98678254e-06},
      {1, 0.504857898, 0.115350232, 0.0152073009, 0.00118557806, 3.74202245e-05});
}

/// `x` as an f32 whose last bit is set if that is inexact, so that rounding it again is harmless.
Value round_to_odd(Value x) {
  if (x->dtype == F32 || size_of(x->dtype) <= 2) return cast(x, F32);
  x = cast(x, F64);
  Value back = cast(cast(x, F32), F64);
  Value toward_zero = bitcast(cast(x, F32), U32) - cast(less(abs(x), abs(back)), U32);
  return bitcast(toward_zero | cast(less(x, back) | less(back, x), U32), F32);
}

Value convert(Value x, DType to) {
  if (x->dtype == BF16) x = bitcast(cast(bitcast(x, U16), U32) << 16, F32);
  if (x->dtype == F16) x = cast(x, F32);
  if (!is_half(to)) return cast(x, to);
  x = round_to_odd(x);
  if (to == F16) return cast(x, F16);
  Value bits = bitcast(x, U32);
  Value nearest = select(equal(x, x), bits + 0x7fff + (bits >> 16 & 1), bits | 0x400000);
  return bitcast(cast(nearest >> 16, U16), BF16);
}

}  // namespace

Value compute(ScalarOp op, const Values& operands, DType result) {
  Value x = operands[0];
  auto instruction = [&] { return x.builder->apply(op, operands, result); };
  switch (op) {
    case ScalarOp::Cast: return convert(x, result);
    case ScalarOp::Exp: return result == F32 ? exp(x) : series::exp(x);
    case ScalarOp::Tanh: return result == F32 ? tanh(x) : series::tanh(x);
    case ScalarOp::Erf: return result == F32 ? erf(x) : instruction();
    case ScalarOp::Pow: return result == F32 ? series::pow(x, operands[1]) : instruction();
    case ScalarOp::Expm1: return series::expm1(x);
    case ScalarOp::Log: return series::log(x);
    case ScalarOp::Log1p: return series::log1p(x);
    case ScalarOp::Sin: return series::sin(x);
    case ScalarOp::Cos: return series::cos(x);
    case ScalarOp::Atan: return series::atan(x);
    default: return instruction();
  }
}

}  // namespace braze::loop
