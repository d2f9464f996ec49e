#pragma once

#include "ops/shape.h"

namespace braze::ops {

/// Over some axes, which stay with size 1.
struct Moments {
  Tensor mean;
  Tensor variance;
};

Moments moments(Tensor x, const Axes& axes);

/// 1 / sqrt(`variance` + `epsilon`)
Tensor inverse_deviation(Tensor variance, double epsilon);

/// `x` with mean 0 and variance 1 over `axes`.
Tensor standardize(Tensor x, const Axes& axes, double epsilon);

/// `x` with a mean square of 1 over `axes`.
Tensor rms_normalize(Tensor x, const Axes& axes, double epsilon);

/// `x * scale + bias`, in the shape of `x`. Either may be null.
Tensor affine(Tensor x, Tensor scale, Tensor bias);

}  // namespace braze::ops
