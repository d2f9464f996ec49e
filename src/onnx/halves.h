// Operators on f16 and bf16 compute in f32. As in ONNX Runtime, one that takes another's result
// gets it unrounded, so such a model runs as its f32 original does. A Cast node always rounds.
#pragma once

#include "graph/graph.h"

namespace braze::onnx {

/// An operator's f32 result as `half`.
Tensor narrowed(Tensor x, DType half);

/// `ops::widen`, which undoes `narrowed`, also through views and concatenations.
Tensor widened(Tensor x);

}  // namespace braze::onnx
