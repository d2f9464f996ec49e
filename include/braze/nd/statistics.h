// Reductions, running folds, sorting and searching.
#pragma once

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

// clang-format off
#define BRAZE_REDUCTIONS(X) \
  X(all) X(any) X(count_nonzero) X(logsumexp) X(max) X(mean) X(min) X(prod) X(sum)
#define BRAZE_RUNNING_FOLDS(X) X(cummax) X(cummin) X(cumprod) X(cumsum)
// clang-format on

/// Sums and products of integers have 64 bits.
#define BRAZE_DECLARE(name) \
  NdArray name(const NdArray& x, const Axes& axis = {}, bool keepdims = false);
BRAZE_REDUCTIONS(BRAZE_DECLARE)
#undef BRAZE_DECLARE

/// With no axis, these work on the flattened array.
#define BRAZE_DECLARE(name)                                                          \
  NdArray name(const NdArray& x, std::optional<int> axis = {}, bool reverse = false, \
               bool inclusive = true);
BRAZE_RUNNING_FOLDS(BRAZE_DECLARE)
#undef BRAZE_DECLARE
NdArray argmax(const NdArray& x, std::optional<int> axis = {}, bool keepdims = false);
NdArray argmin(const NdArray& x, std::optional<int> axis = {}, bool keepdims = false);

NdArray var(const NdArray& x, const Axes& axis = {}, bool keepdims = false, double correction = 0);
NdArray stddev(const NdArray& x, const Axes& axis = {}, bool keepdims = false,
               double correction = 0);
NdArray diff(const NdArray& x, int axis = -1, int n = 1);

/// Equal elements keep their order, and NaN is the greatest.
NdArray sort(const NdArray& x, int axis = -1, bool descending = false);
NdArray argsort(const NdArray& x, int axis = -1, bool descending = false);

/// Element `kth` is where sorting would put it, with none greater before it and none less after.
NdArray partition(const NdArray& x, const Size& kth, int axis = -1);
NdArray argpartition(const NdArray& x, const Size& kth, int axis = -1);

/// Where each of `values` would go in the vector `sorted`: before its equals, or after them.
NdArray searchsorted(const NdArray& sorted, const NdArray& values, bool right = false);

/// The distinct elements in order, their first flat positions, which of them each element is, and
/// their counts.
NdArrays unique_all(const NdArray& x);

}  // namespace braze::nd
#pragma GCC visibility pop
