#include "base/scalar.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/error.h"

namespace braze {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

int width(DType dtype) { return static_cast<int>(8 * size_of(dtype)); }
uint64_t all_bits(DType dtype) { return dtype == DType::Bool ? 1 : ~0ULL >> (64 - width(dtype)); }

/// A 16-bit IEEE format.
struct Half {
  int fraction;
  int bias() const { return (1 << (14 - fraction)) - 1; }
  uint64_t infinity() const { return 0x7fffU >> fraction << fraction; }

  uint64_t encode(double value) const {
    uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return sign | infinity() | 1U << (fraction - 1);
    int exponent = std::max(std::ilogb(value), 1 - bias());
    if (exponent > bias()) return sign | infinity();
    // The leading one, and a carry out of the rounding, both add to the exponent's field.
    auto units = static_cast<uint64_t>(std::rint(std::ldexp(std::abs(value), fraction - exponent)));
    return sign | ((static_cast<uint64_t>(exponent + bias() - 1) << fraction) + units);
  }

  double decode(uint64_t bits) const {
    uint64_t magnitude = bits & 0x7fff;
    int field = std::max(static_cast<int>(magnitude >> fraction), 1);
    auto units = static_cast<double>(magnitude - (static_cast<uint64_t>(field - 1) << fraction));
    double value = magnitude > infinity()    ? NAN
                   : magnitude == infinity() ? kInfinity
                                             : std::ldexp(units, field - bias() - fraction);
    return bits & 0x8000 ? -value : value;
  }
};

Half half(DType dtype) { return {dtype == DType::F16 ? 10 : 7}; }

uint64_t saturate(DType dtype, double value) {
  if (std::isnan(value)) return 0;
  uint64_t highest = all_bits(dtype) >> (is_signed(dtype) ? 1 : 0);
  double limit = std::ldexp(1, std::bit_width(highest));
  if (value >= limit) return highest;
  if (value >= 0) return static_cast<uint64_t>(value);
  return is_signed(dtype) ? static_cast<int64_t>(std::max(value, -limit)) & all_bits(dtype) : 0;
}

}  // namespace

Scalar Scalar::real(DType dtype, double value) {
  switch (dtype) {
    case DType::Bool: return {dtype, value != 0};
    case DType::F16:
    case DType::BF16: return {dtype, half(dtype).encode(value)};
    case DType::F32: return {dtype, std::bit_cast<uint32_t>(static_cast<float>(value))};
    case DType::F64: return {dtype, std::bit_cast<uint64_t>(value)};
    default: return {dtype, saturate(dtype, value)};
  }
}

Scalar Scalar::integer(DType dtype, int64_t value) {
  if (dtype == DType::F32) return real(dtype, static_cast<float>(value));  // Rounds only once.
  if (is_float(dtype) || dtype == DType::Bool) return real(dtype, static_cast<double>(value));
  return {dtype, value & all_bits(dtype)};
}

Scalar Scalar::at(const Array& array, int64_t i) {
  Scalar result{array.dtype()};
  std::memcpy(&result.bits, array.data() + i * size_of(result.dtype), size_of(result.dtype));
  return result;
}

Scalar Scalar::identity(ScalarOp combiner, DType dtype) {
  switch (combiner) {
    case ScalarOp::Add:
    case ScalarOp::Or:
    case ScalarOp::Xor: return integer(dtype, 0);
    case ScalarOp::Mul: return integer(dtype, 1);
    case ScalarOp::And: return integer(dtype, -1);
    case ScalarOp::Min: return real(dtype, kInfinity);
    case ScalarOp::Max: return real(dtype, dtype == DType::Bool ? 0 : -kInfinity);
    default: bug("{} has no identity", combiner);
  }
}

double Scalar::to_real() const {
  if (is_half(dtype)) return half(dtype).decode(bits);
  if (dtype == DType::F32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (dtype == DType::F64) return std::bit_cast<double>(bits);
  return is_signed(dtype) ? static_cast<double>(to_integer()) : static_cast<double>(bits);
}

int64_t Scalar::to_integer() const {
  if (is_float(dtype)) return static_cast<int64_t>(saturate(DType::I64, to_real()));
  int spare = is_signed(dtype) ? 64 - width(dtype) : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

void Scalar::store(const Array& array, int64_t i) const {
  std::memcpy(array.data() + i * size_of(dtype), &bits, size_of(dtype));
}

std::string to_string(const Scalar& scalar) {
  if (scalar.dtype == DType::F64) return fmt::to_string(scalar.to_real());
  if (is_float(scalar.dtype)) return fmt::to_string(static_cast<float>(scalar.to_real()));
  return is_signed(scalar.dtype) ? fmt::to_string(scalar.to_integer())
                                 : fmt::to_string(scalar.bits);
}

}  // namespace braze
