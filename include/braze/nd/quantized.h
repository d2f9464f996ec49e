// Weights as `scale * code + bias`, in MLX's layout: the codes along the last axis are one stream
// of bits in u32 words, least significant first, and each group of them has a scale and a bias.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

/// The words, the scales and the biases.
NdArrays quantize(const NdArray& w, int64_t group_size = 64, int64_t bits = 4);
NdArray dequantize(const NdArray& w, const NdArray& scales, const NdArray& biases,
                   int64_t group_size = 64, int64_t bits = 4);

/// `x` times the weights, or times their transpose.
NdArray quantized_matmul(const NdArray& x, const NdArray& w, const NdArray& scales,
                         const NdArray& biases, bool transpose = true, int64_t group_size = 64,
                         int64_t bits = 4);

/// The same for the matrices that the indices choose, which count through all the leading axes.
NdArray gather_qmm(const NdArray& x, const NdArray& w, const NdArray& scales, const NdArray& biases,
                   const std::optional<NdArray>& lhs_indices,
                   const std::optional<NdArray>& rhs_indices, bool transpose = true,
                   int64_t group_size = 64, int64_t bits = 4);

}  // namespace braze::nd
#pragma GCC visibility pop
