// Products, and the layers of neural networks.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

NdArray matmul(const NdArray& x1, const NdArray& x2);
NdArray vecdot(const NdArray& x1, const NdArray& x2, int axis = -1);

/// Sums over `axes1` of `x1` together with `axes2` of `x2`.
NdArray tensordot(const NdArray& x1, const NdArray& x2, const Extents& axes1, const Extents& axes2);
NdArray einsum(const std::string& equation, const NdArrays& operands);

NdArray softmax(const NdArray& x, int axis = -1);
NdArray log_softmax(const NdArray& x, int axis = -1);

/// Both are over the last axis.
NdArray rms_norm(const NdArray& x, const std::optional<NdArray>& weight, double eps);
NdArray layer_norm(const NdArray& x, const std::optional<NdArray>& weight,
                   const std::optional<NdArray>& bias, double eps);

/// The rotary embedding of the first `dims` features of [..., positions, features]. A pair is two
/// neighbours if `traditional`, and otherwise one from each half. `offset` is the first position:
/// a scalar, or one for each row of the first axis.
NdArray rope(const NdArray& x, int64_t dims, bool traditional = false, double base = 10000,
             double scale = 1, const NdArray& offset = 0);

/// Of [batch, heads, positions, features]. Neighbouring query heads may share a key head. A mask of
/// bools says what is seen, and any other is added. If `causal`, the last query sees the last key.
NdArray scaled_dot_product_attention(const NdArray& q, const NdArray& k, const NdArray& v,
                                     std::optional<double> scale = {},
                                     const std::optional<NdArray>& mask = {}, bool causal = false);

/// Of [batch, ..., channels] with the weights [filters, kernel..., channels / groups]. Each list
/// has one number for each spatial axis, or one for all.
NdArray conv(const NdArray& x, const NdArray& weight, const Extents& stride = {1},
             const Extents& padding = {0}, const Extents& dilation = {1}, int64_t groups = 1);

}  // namespace braze::nd
#pragma GCC visibility pop
