#include "onnx/operators/ml_scores.h"

#include <cmath>
#include <numbers>

namespace braze::onnx {
namespace {

/// The inverse of the standard normal distribution function, by Halley's method from a first guess
/// that is within 0.2% (Winitzki's closed form for the inverse of erf).
Tensor probit(Tensor probability) {
  constexpr double kShape = 0.147;
  Tensor p = cast(probability, DType::F64);
  Tensor target = 2 * p - 1;
  Tensor logarithm = log(4 * p * (1 - p));
  Tensor middle = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  Tensor guess =
      sign(target) * sqrt(maximum(sqrt(square(middle) - logarithm / kShape) - middle, 0));
  Tensor x = guess;
  for (int i = 0; i < 2; ++i) {
    Tensor step = (erf(x) - target) * exp(square(x)) / (2 * std::numbers::inv_sqrtpi);
    x = x - step / (1 + x * step);
  }
  // So far out, erf has too few digits to improve on the guess.
  x = where(abs(guess) < 4.5, x, where(equal(p * (1 - p), 0), target * INFINITY, guess));
  return cast(x * std::numbers::sqrt2, probability.dtype());
}

}  // namespace

Transform read_transform(const Node& n) {
  return static_cast<Transform>(
      n.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

Tensor transformed(Tensor scores, Transform transform) {
  switch (transform) {
    case Transform::None: break;
    case Transform::Softmax: return softmax(scores, -1);
    case Transform::Logistic: return sigmoid(scores);
    case Transform::SoftmaxOfNonZero: {
      Tensor is_zero = equal(scores, 0);
      return where(is_zero, 0, softmax(where(is_zero, -INFINITY, scores), -1));
    }
    case Transform::Probit: return probit(scores);
  }
  return scores;
}

Tensor feature_rows(const Node& n) {
  require(n[0].rank() == 1 || n[0].rank() == 2, "the features must be [N, F] or [F], not {}",
          n[0].type());
  return along(n[0], 2 - n[0].rank(), 2);
}

Tensor class_labels(const Node& n) {
  return list_tensor(n, {"classlabels_strings", "classlabels_int64s", "classlabels_ints"});
}

Tensors classified(const Node& n, Tensor scores) {
  Tensor labels = class_labels(n);
  if (scores.dim(1) == 1 && labels.dim(0) == 2)
    scores = scores * cast(2 * arange(n.graph(), 2) - 1, scores.dtype());
  same_size(n.graph(), scores.dim(1), labels.dim(0), "the numbers of scores and of labels");
  return {take(labels, argmax(scores, 1), 0),
          transformed(cast(scores, DType::F32), read_transform(n))};
}

}  // namespace braze::onnx
