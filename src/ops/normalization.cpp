#include "ops/normalization.h"

#include "ops/ops.h"

namespace braze::ops {

Moments moments(Tensor x, const Axes& axes) {
  Tensor centre = mean(x, axes, kKeepDims);
  return {centre, mean(square(x - centre), axes, kKeepDims)};
}

Tensor inverse_deviation(Tensor variance, double epsilon) { return 1 / sqrt(variance + epsilon); }

Tensor standardize(Tensor x, const Axes& axes, double epsilon) {
  auto [centre, variance] = moments(x, axes);
  return (x - centre) * inverse_deviation(variance, epsilon);
}

Tensor rms_normalize(Tensor x, const Axes& axes, double epsilon) {
  return x * inverse_deviation(mean(square(x), axes, kKeepDims), epsilon);
}

Tensor affine(Tensor x, Tensor scale, Tensor bias) {
  if (scale) x = x * broadcast_to(scale, x.shape());
  return bias ? x + broadcast_to(bias, x.shape()) : x;
}

}  // namespace braze::ops
