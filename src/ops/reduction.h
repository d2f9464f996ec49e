#pragma once

#include "ops/shape.h"

namespace braze::ops {

enum Dims : uint8_t { kDropDims, kKeepDims };

/// Folds `axes`, and no others even if there are none.
Tensor reduce(ScalarOp combiner, Tensor x, const Axes& axes, Dims dims = kDropDims);

Tensor sum(Tensor x, const Axes& axes, Dims dims = kDropDims);
Tensor prod(Tensor x, const Axes& axes, Dims dims = kDropDims);
Tensor min(Tensor x, const Axes& axes, Dims dims = kDropDims);
Tensor max(Tensor x, const Axes& axes, Dims dims = kDropDims);
Tensor mean(Tensor x, const Axes& axes, Dims dims = kDropDims);
Tensor log_sum_exp(Tensor x, const Axes& axes, Dims dims = kDropDims);

enum class Tie : uint8_t { First, Last };

/// The i64 position of the extreme element. NaN is more extreme than any number.
Tensor argmin(Tensor x, int axis, Dims dims = kDropDims, Tie tie = Tie::First);
Tensor argmax(Tensor x, int axis, Dims dims = kDropDims, Tie tie = Tie::First);

}  // namespace braze::ops
