#pragma once

#include "base/scalar_op.h"
#include "braze/array.h"

namespace braze {

/// One element, as its bits. Equality is by bits too.
struct Scalar {
  DType dtype = DType::I64;
  uint64_t bits = 0;

  /// `value` converted to `dtype`, as `ScalarOp::Cast` would.
  static Scalar real(DType dtype, double value);
  static Scalar integer(DType dtype, int64_t value);

  /// Element `i` of `array`, which need not be aligned.
  static Scalar at(const Array& array, int64_t i);

  /// The value that `combiner` leaves its other operand unchanged with.
  static Scalar identity(ScalarOp combiner, DType dtype);

  double to_real() const;
  int64_t to_integer() const;
  void store(const Array& array, int64_t i) const;

  bool operator==(const Scalar&) const = default;
};

std::string to_string(const Scalar& scalar);

}  // namespace braze

BRAZE_PRINTABLE(braze::Scalar);
