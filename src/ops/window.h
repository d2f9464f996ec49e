// Sliding windows over the trailing axes of a tensor, and pooling over them.
#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

/// How a window slides along one axis.
struct Slide {
  Dim kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  Dim before = 0;  ///< Padding, as is `after`.
  Dim after = 0;
  Dim overhang = 0;  ///< How far the last window may reach past the padding.

  /// From a window's first element to just past its last.
  Dim span() const { return (kernel - 1) * dilation + 1; }

  /// How many windows there are along an axis of `size`.
  Dim count(const Dim& size) const {
    return (before + size + after + overhang - span()) / stride + 1;
  }
};

using Window = std::vector<Slide>;

/// [leading..., window positions..., kernel...], where `fill` stands for what lies outside `x`.
Tensor windows(Tensor x, const Window& window, const Operand& fill);

Tensor max_pool(Tensor x, const Window& window);

/// For each window, the row-major position of its first maximum among the pooled axes.
Tensor argmax_pool(Tensor x, const Window& window);

Tensor sum_pool(Tensor x, const Window& window);
Tensor average_pool(Tensor x, const Window& window, bool counts_padding);

}  // namespace braze::ops
