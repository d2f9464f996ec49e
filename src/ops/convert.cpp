#include "ops/convert.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

using enum DType;

/// A float of a sign, an exponent and a fraction, with subnormal numbers.
struct SmallFloat {
  DType dtype;
  int sign;  ///< The sign bit's value.
  int fraction;
  int bias;
  int largest;   ///< The code of the largest finite number.
  int overflow;  ///< The code for what is larger: infinity, NaN, or `largest` again.
  int nan;       ///< The code that NaN becomes. Where it is `sign`, there is no negative zero.
};

// clang-format off
constexpr SmallFloat kSmallFloats[] = {
    // dtype     sign  fraction  bias  largest  overflow  nan
    {F8E4M3FN,   0x80, 3,        7,    0x7e,    0x7f,     0x7f},
    {F8E4M3FNUZ, 0x80, 3,        8,    0x7f,    0x80,     0x80},
    {F8E5M2,     0x80, 2,        15,   0x7b,    0x7c,     0x7e},
    {F8E5M2FNUZ, 0x80, 2,        16,   0x7f,    0x80,     0x80},
    {F4E2M1,     0x08, 1,        1,    0x07,    0x07,     0x07},
};
// clang-format on

constexpr int kDoubleFraction = 52;
constexpr int kDoubleBias = 1023;
constexpr int kPowerBias = 127;  ///< Of f8e8m0, whose last code is NaN.

const SmallFloat& small_float(DType dtype) {
  return *std::ranges::find(kSmallFloats, dtype, &SmallFloat::dtype);
}

int bit_width(DType dtype) {
  if (dtype == I2 || dtype == U2) return 2;
  return dtype == I4 || dtype == U4 || dtype == F4E2M1 ? 4 : static_cast<int>(8 * size_of(dtype));
}

bool is_coded(DType dtype) { return info(dtype).kind == DKind::Coded; }

double decode(DType dtype, int code) {
  if (dtype == F8E8M0) return code == 0xff ? NAN : std::ldexp(1, code - kPowerBias);
  const SmallFloat& format = small_float(dtype);
  if (code == format.sign && format.nan == format.sign) return NAN;
  int size = code & (format.sign - 1);
  int field = std::max(size >> format.fraction, 1);
  int units = size - ((field - 1) << format.fraction);
  double value = size <= format.largest ? std::ldexp(units, field - format.bias - format.fraction)
                 : size == format.overflow && size != format.nan ? INFINITY
                                                                 : NAN;
  return (code & format.sign) != 0 ? -value : value;
}

/// A coded tensor as i8 or f32, which hold its numbers exactly.
Tensor decode(Tensor x) {
  if (auto range = integer_range(x.dtype())) {
    Tensor code = prim::bitcast(x, I8) & (range->hi - range->lo);
    return (code ^ -range->lo) + range->lo;
  }
  std::vector<float> table(256);
  for (int code = 0; code < 256; ++code) table[code] = static_cast<float>(decode(x.dtype(), code));
  return take(prim::constant(x.graph(), Array::of(table, {256})), cast(prim::bitcast(x, U8), I64),
              0);
}

Tensor encode_small_float(Tensor x, const SmallFloat& format, bool saturates) {
  Tensor size = minimum(abs(x), 0x1p20);
  Tensor exponent =
      maximum((prim::bitcast(size, I64) >> kDoubleFraction) - kDoubleBias, 1 - format.bias);
  Tensor to_units = (kDoubleBias + format.fraction - exponent) << kDoubleFraction;
  // The leading one, and a carry out of the rounding, both add to the exponent's field.
  Tensor code = ((exponent + (format.bias - 1)) << format.fraction) +
                cast(round(size * prim::bitcast(to_units, F64)), I64);
  code = where(code > format.largest, saturates ? format.largest : format.overflow, code);
  code = where(is_nan(x), format.nan, code);
  Tensor is_negative = prim::bitcast(x, I64) < 0;
  if (format.nan == format.sign) is_negative = is_negative & (code > 0);
  return where(is_negative, code | format.sign, code);
}

Tensor encode_power(Tensor x, Narrowing narrowing) {
  constexpr int64_t kUnit = int64_t{1} << kDoubleFraction;
  constexpr int64_t kNudges[] = {kUnit - 1, 0, kUnit / 2};
  Tensor size = abs(x);
  Tensor inside = clip(size, 0x1p-127, 0x1p127);
  Tensor code = ((prim::bitcast(inside, I64) + kNudges[narrowing.direction]) >> kDoubleFraction) -
                (kDoubleBias - kPowerBias);
  return where(narrowing.saturates ? ~is_nan(x) : equal(inside, size), code, 0xff);
}

Tensor encode_integer(Tensor x, sym::Interval range) {
  Tensor whole = cast(x, I64);
  if (is_float(x.dtype())) whole = where((whole < range.lo) | (whole > range.hi), 0, whole);
  return whole & (range.hi - range.lo);
}

Tensor encode(Tensor x, DType dtype, Narrowing narrowing) {
  if (auto range = integer_range(dtype)) return encode_integer(x, *range);
  if (dtype == F8E8M0) return encode_power(cast(x, F64), narrowing);
  return encode_small_float(cast(x, F64), small_float(dtype), narrowing.saturates);
}

/// The dtype that stands between `dtype` and text.
DType textual(DType dtype) {
  if (dtype == F64 || dtype == U64) return dtype;
  return is_integer(dtype) || integer_range(dtype) || dtype == Bool ? I64 : F32;
}

}  // namespace

Tensor convert(Tensor x, DType dtype, Narrowing narrowing) {
  if (x.dtype() == dtype) return x;
  if (is_coded(x.dtype())) x = decode(x);
  if (dtype == String) {
    return prim::call("print_numbers", {cast(x, textual(x.dtype()))}, {{String, x.shape()}})[0];
  }
  if (x.dtype() == String) {
    Tensor example = scalar(x.graph(), dtype == Bool ? F64 : textual(dtype), 0);
    x = prim::call("parse_numbers", {x, example}, {{example.dtype(), x.shape()}})[0];
  }
  return is_coded(dtype) ? prim::bitcast(cast(encode(x, dtype, narrowing), U8), dtype)
                         : cast(x, dtype);
}

Tensor reinterpret(Tensor x, DType dtype) {
  require(x.dtype() != String && dtype != String && bit_width(x.dtype()) == bit_width(dtype),
          "cannot reinterpret {} as {}", x.dtype(), dtype);
  if (x.dtype() == Bool) x = cast(x, U8);
  return dtype == Bool ? cast(prim::bitcast(x, U8), Bool) : prim::bitcast(x, dtype);
}

std::optional<sym::Interval> integer_range(DType dtype) {
  bool has_sign = is_signed(dtype) || dtype == I4 || dtype == I2;
  bool is_whole = has_sign || is_integer(dtype) || dtype == U4 || dtype == U2;
  if (!is_whole || size_of(dtype) > 4) return {};
  int64_t count = int64_t{1} << bit_width(dtype);
  return has_sign ? sym::Interval{-count / 2, count / 2 - 1} : sym::Interval{0, count - 1};
}

}  // namespace braze::ops
