#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

Tensor relu(Tensor x);
Tensor leaky_relu(Tensor x, const Operand& slope);
Tensor elu(Tensor x, double alpha);
Tensor sigmoid(Tensor x);
Tensor hard_sigmoid(Tensor x, double slope, double offset);
Tensor softplus(Tensor x);
Tensor softsign(Tensor x);

/// x sigmoid(`alpha` x)
Tensor swish(Tensor x, double alpha = 1);
Tensor gelu(Tensor x);
Tensor gelu_tanh(Tensor x);

Tensor softmax(Tensor x, int axis);
Tensor log_softmax(Tensor x, int axis);

}  // namespace braze::ops
