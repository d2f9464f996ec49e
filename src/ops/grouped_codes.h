// Weights as `scale * code + bias`, in the layout that braze/nd/quantized.h describes.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

struct GroupedCodes {
  Tensor words, scales, biases;
  int64_t group_size, bits;
};

GroupedCodes quantize_groups(Tensor x, int64_t group_size, int64_t bits);

/// The weights, in the dtype that the scales are computed in.
Tensor dequantize_groups(const GroupedCodes& weights);

/// The f32 `x` times the transposed weights, in a form that is computed on their codes.
Tensor times_transposed(Tensor x, const GroupedCodes& weights);

}  // namespace braze::ops
