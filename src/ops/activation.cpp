#include "ops/activation.h"

#include <cmath>
#include <numbers>

#include "ops/reduction.h"

namespace braze::ops {

Tensor relu(Tensor x) { return maximum(x, 0); }
Tensor leaky_relu(Tensor x, const Operand& slope) { return where(x < 0, x * slope, x); }
Tensor elu(Tensor x, double alpha) { return where(x < 0, alpha * expm1(x), x); }
Tensor sigmoid(Tensor x) { return 1 / (1 + exp(-x)); }
Tensor hard_sigmoid(Tensor x, double slope, double offset) {
  return clip(x * slope + offset, 0, 1);
}
Tensor softplus(Tensor x) { return where(x > 0, x, 0) + log1p(exp(where(x > 0, -x, x))); }
Tensor softsign(Tensor x) { return x / (1 + abs(x)); }

Tensor swish(Tensor x, double alpha) { return x / (1 + exp(x * -alpha)); }
Tensor gelu(Tensor x) { return x * 0.5 * (1 + erf(x * (std::numbers::sqrt2 / 2))); }

Tensor gelu_tanh(Tensor x) {
  // (1 + tanh(u)) / 2 is sigmoid(2 u), which is cheaper and keeps the tail accurate.
  double scale = -2 * std::sqrt(2 / std::numbers::pi);
  return x / (1 + exp(x * (scale + square(x) * (scale * 0.044715))));
}

// In both, the shift cancels in the result and keeps exp from overflowing.
Tensor softmax(Tensor x, int axis) {
  Tensor e = exp(x - max(x, {axis}, kKeepDims));
  return e * (1 / sum(e, {axis}, kKeepDims));
}

Tensor log_softmax(Tensor x, int axis) {
  Tensor shifted = x - max(x, {axis}, kKeepDims);
  // The largest term is 1. Summing the others apart keeps a result near 0 accurate.
  Tensor largest = cast(equal(shifted, 0), x.dtype());
  Tensor others = sum(exp(shifted) - largest, {axis}, kKeepDims);
  return shifted - log1p(others + (sum(largest, {axis}, kKeepDims) - 1));
}

}  // namespace braze::ops
