// Reading and writing at positions that tensors hold. A negative position counts from the end, and
// one out of range is an error.
#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

/// How an update meets the element that it lands on. Updates apply in row-major order.
enum class Combine : uint8_t { Replace, Add, Mul, Max, Min, Mean };

/// `x` at `positions`, which are one integer tensor for each axis and broadcast together.
Tensor gather_at(Tensor x, const Tensors& positions);

/// `x` with `updates` at `positions`, which broadcast to the shape of `updates`.
Tensor scatter_at(Tensor x, const Tensors& positions, Tensor updates, Combine combine);

/// Each element's own position, with `indices` in place of that along `axis`.
Tensor gather_elements(Tensor x, Tensor indices, int axis);
Tensor scatter_elements(Tensor x, Tensor indices, Tensor updates, int axis, Combine combine);

/// The slices that the rows of `indices` name, after `batch_axes` that `x` and `indices` share.
Tensor gather_nd(Tensor x, Tensor indices, int batch_axes = 0);
Tensor scatter_nd(Tensor x, Tensor indices, Tensor updates, Combine combine);

/// Bools with a new `axis` of `depth`, true at each index. An index out of range sets none.
Tensor one_hot(Tensor indices, const Dim& depth, int axis);

/// i64[rank, count]: the positions of the elements that are not zero, in row-major order.
Tensor non_zero(Tensor x);

/// The same positions, as one vector for each axis.
Tensors non_zero_by_axis(Tensor x);

/// The slices along `axis` where the vector `keep` is true. It may be shorter than the axis.
Tensor compress(Tensor x, Tensor keep, int axis);

/// Reverses the first `lengths[b]` steps along axis 0, for each position `b` along axis 1.
Tensor reverse_sequences(Tensor x, Tensor lengths);

struct Running {
  bool exclusive = false;  ///< An element is left out of its own result.
  bool reverse = false;
};

/// The running fold along `axis`.
Tensor accumulate(ScalarOp combiner, Tensor x, int axis, Running running = {});

}  // namespace braze::ops
