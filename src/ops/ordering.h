// Selecting, deduplicating and looking up elements by their order.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// Signed integers that compare as the elements do: i32 for a float of 32 bits or fewer, otherwise
/// i64. The two zeros are equal, and so are all NaNs, which come last. The keys of strings compare
/// only within one tensor.
Tensor order_keys(Tensor x);

/// The key that `order_keys` gives a number.
int64_t order_key(Scalar x);

/// The positions along `axis` of the `k` largest or smallest elements, the most extreme first. Of
/// equal elements the earlier comes first.
Tensor top_k(Tensor x, const Dim& k, int axis, bool largest);

/// For each of `values`, how many elements of the vector `sorted` are less, or else `or_equal`.
Tensor count_below(Tensor sorted, Tensor values, bool or_equal);

struct Distinct {
  Tensor firsts;  ///< Where each distinct slice first appears.
  Tensor kinds;   ///< For each slice, which of the distinct ones it is.
  Tensor counts;
};

/// The distinct slices along `axis`, in ascending order or in that of first appearance.
Distinct unique(Tensor x, int axis, bool sorted);

/// For each element of `x`, its last position in the vector `table`, or the size of `table`.
Tensor find(const Array& table, Tensor x);

/// The same for the rows of an i64 tensor, which all have the length of those in `table`.
Tensor find_rows(const std::vector<Extents>& table, Tensor x);

}  // namespace braze::ops
