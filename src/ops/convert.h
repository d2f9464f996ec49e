// Conversion between any two dtypes, the coded ones and strings included.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// How a number becomes a coded float.
struct Narrowing {
  enum Direction : uint8_t { kUp, kDown, kNearest };

  bool saturates = true;  ///< What is too large becomes the largest number, not NaN or infinity.
  Direction direction = kUp;  ///< For f8e8m0 alone. The others round to nearest, ties to even.
};

/// `cast`, extended. A coded integer keeps the low bits of an integer, and is 0 for a float that is
/// out of its range, as in ml_dtypes.
Tensor convert(Tensor x, DType dtype, Narrowing narrowing = {});

/// The same bits as another dtype of their width.
Tensor reinterpret(Tensor x, DType dtype);

/// The numbers that `dtype` holds, if it is an integer of 32 bits or fewer, coded or not.
std::optional<sym::Interval> integer_range(DType dtype);

}  // namespace braze::ops
