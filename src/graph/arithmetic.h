#pragma once

#include "base/scalar.h"

namespace braze {

/// What `op` means, one element at a time. `result` is the dtype that it gives. Floats are computed
/// as f64 and rounded once.
Scalar apply(ScalarOp op, DType result, std::span<const Scalar> operands);

}  // namespace braze
