#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

/// How much a pixel counts toward a point between pixels.
struct Filter {
  enum Kind : uint8_t { kNearest, kLinear, kCubic };

  Kind kind = kLinear;
  double sharpness = -0.75;  ///< The free coefficient of Keys's cubic.

  /// Pixels at least this far away have no weight.
  int radius() const { return kind; }

  /// For the linear and the cubic filter.
  Tensor weight(Tensor distance) const {
    Tensor d = abs(distance);
    if (kind == kLinear) return maximum(1 - d, 0);
    Tensor inner = ((sharpness + 2) * d - (sharpness + 3)) * square(d) + 1;
    return where(d >= 2, 0, where(d <= 1, inner, sharpness * (d - 1) * square(d - 2)));
  }
};

}  // namespace braze::ops
