// Elementwise functions that NumPy has and ONNX lacks.
#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

/// `x`, through which no gradient passes.
Tensor detach(Tensor x);

/// The same bits as `dtype`. Where that has another width, the last axis grows or shrinks.
Tensor regroup_bits(Tensor x, DType dtype);

Tensor sign_bit(Tensor x);
Tensor copy_sign(Tensor x, Tensor sign);

/// The float next to `x` on the side of `toward`. Unlike the others here, it takes halves.
Tensor next_after(Tensor x, Tensor toward);

Tensor trunc(Tensor x);
Tensor floor_divide(Tensor a, Tensor b);
Tensor atan2(Tensor y, Tensor x);
Tensor hypot(Tensor a, Tensor b);
Tensor log_add_exp(Tensor a, Tensor b);

/// It is exact for the powers of `base`.
Tensor log_in_base(Tensor x, double base);

}  // namespace braze::ops
