// From the raw scores of a classical model to its outputs.
#pragma once

#include "onnx/operators/lists.h"

namespace braze::onnx {

enum class Transform : uint8_t { None, Softmax, Logistic, SoftmaxOfNonZero, Probit };

/// The string attribute post_transform.
Transform read_transform(const Node& n);

Tensor transformed(Tensor scores, Transform transform);

/// Input 0 as [rows, features], where a vector is one row.
Tensor feature_rows(const Node& n);

Tensor class_labels(const Node& n);

/// The label of each row's highest score, and the f32 scores after post_transform. One score for
/// two classes is the margin of the second.
Tensors classified(const Node& n, Tensor scores);

}  // namespace braze::onnx
