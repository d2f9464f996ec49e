#include "ops/floats.h"

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "ops/convert.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

using enum DType;
using std::numbers::pi;

DType unsigned_like(DType dtype) {
  int64_t bytes = size_of(dtype);
  return bytes == 1 ? U8 : bytes == 2 ? U16 : bytes == 4 ? U32 : U64;
}

Tensor bits_of(Tensor x) { return prim::bitcast(x, unsigned_like(x.dtype())); }

/// Unlike a minimum and a maximum, these keep the second derivatives of a smooth formula at a tie.
std::pair<Tensor, Tensor> in_order(Tensor a, Tensor b) {
  return {where(a < b, a, b), where(a < b, b, a)};
}

}  // namespace

Tensor detach(Tensor x) { return prim::bitcast(bits_of(x), x.dtype()); }

Tensor regroup_bits(Tensor x, DType dtype) {
  int64_t from = size_of(x.dtype());
  int64_t to = size_of(dtype);
  if (from == to) return reinterpret(x, dtype);
  require(x.rank() > 0, "a scalar of {} has no last axis to regroup as {}", x.dtype(), dtype);
  int64_t parts = std::max(from, to) / std::min(from, to);
  DType wide = unsigned_like(from > to ? x.dtype() : dtype);
  Tensor shifts = cast(arange(x.graph(), parts) * (8 * std::min(from, to)), wide);
  Tensor bits = cast(reinterpret(x, unsigned_like(x.dtype())), wide);
  bits = from > to ? merge_axes(unsqueeze(bits, {-1}) >> shifts, x.rank() - 1, x.rank() + 1)
                   : reduce(ScalarOp::Or, split_axis(bits, -1, {-1, parts}) << shifts, {-1});
  return reinterpret(cast(bits, unsigned_like(dtype)), dtype);
}

Tensor sign_bit(Tensor x) { return cast(bits_of(x) >> (8 * size_of(x.dtype()) - 1), Bool); }
Tensor copy_sign(Tensor x, Tensor sign) { return where(sign_bit(x) ^ sign_bit(sign), -x, x); }

Tensor next_after(Tensor x, Tensor toward) {
  Tensor a = widen(x);
  Tensor b = widen(toward);
  Tensor least = (bits_of(toward) & bits_of(scalar(x.graph(), x.dtype(), -0.0))) | 1;
  Tensor next = where(equal(a, 0), least, where((a < b) ^ (a < 0), bits_of(x) + 1, bits_of(x) - 1));
  return where(is_nan(a), x,
               where(equal(a, b) | is_nan(b), toward, prim::bitcast(next, x.dtype())));
}

Tensor trunc(Tensor x) { return where(x < 0, ceil(x), floor(x)); }

Tensor floor_divide(Tensor a, Tensor b) {
  Tensor rest = fmod(a, b);
  Tensor steps_down = cast(~equal(rest, 0) & ((rest < 0) ^ (b < 0)), a.dtype());
  if (!is_float(a.dtype())) return a / b - steps_down;
  // The floor of a rounded quotient could be one too many.
  return where(equal(b, 0), a / b, copy_sign(round((a - rest) / b) - steps_down, a / b));
}

Tensor atan2(Tensor y, Tensor x) {
  Tensor up = where(sign_bit(y), -y, y);
  Tensor is_steep = up > abs(x);
  // The lesser over the greater, so that neither the angle nor its gradient meets an infinity.
  Tensor ratio = where(is_steep, x, up) / where(is_steep, up, x);
  ratio = where(equal(up, 0) & equal(x, 0), 0, where(is_inf(up) & is_inf(x), sign(x), ratio));
  Tensor angle =
      where(is_steep, pi / 2 - atan(ratio), where(sign_bit(x), pi + atan(ratio), atan(ratio)));
  return where(sign_bit(y), -angle, angle);
}

Tensor hypot(Tensor a, Tensor b) {
  auto size = [](Tensor x) { return where(sign_bit(x), -x, x); };
  auto [least, most] = in_order(size(a), size(b));
  Tensor ratio = least / where(equal(most, 0), 1, most);
  return where(is_inf(a) | is_inf(b), HUGE_VAL, most * sqrt(1 + square(ratio)));
}

Tensor log_add_exp(Tensor a, Tensor b) {
  auto [least, most] = in_order(a, b);
  // Equal infinities have no difference.
  return most + log1p(exp(where(equal(a, b) & is_inf(a), 0, least - most)));
}

Tensor log_in_base(Tensor x, double base) {
  Tensor y = log(x) / std::log(base);
  Tensor whole = round(y);
  Tensor is_power = equal(apply(ScalarOp::Pow, base, whole), x) & ~is_inf(y);
  return where(is_power, y + detach(whole - y), y);
}

}  // namespace braze::ops
