// Finds the small integers under a tensor, however its dequantization is spelled.
#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// `scale * (codes - zero)`. All three have one shape.
struct Coded {
  Tensor codes;
  sym::Interval range;  ///< Of the codes. It has at most 256 numbers.
  Tensor zero{};        ///< Null for 0.
  Tensor scale{};       ///< Null for 1.

  /// With `move` applied to each tensor.
  Coded moved(const std::function<Tensor(Tensor)>& move) const;
};

/// `x`, which is i32 or f32, in that form.
std::optional<Coded> as_coded(Tensor x);

/// Bounds on the elements of `x`, if they are integers of 32 bits or fewer.
std::optional<sym::Interval> range_of(Tensor x);

}  // namespace braze::schedule
