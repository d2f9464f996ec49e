#pragma once

#include "graph/graph.h"

namespace braze::ops {

Tensor scalar(Graph& graph, DType dtype, double value);

/// `value` as a scalar of `dtype`.
Tensor from_size(Graph& graph, const sym::Expr& value, DType dtype = DType::I64);

/// A number that no related graph has given. Equal nodes are one node, but not calls that take it.
Tensor serial_number(Graph& graph);

/// `values` as an i64 vector.
Tensor from_sizes(Graph& graph, const sym::Exprs& values);

Tensor full(Graph& graph, const Type& type, double value);

/// All bits clear: zero, false or the empty string.
Tensor zeros(Graph& graph, const Type& type);

/// The i64 vector 0, 1, ..., `count` - 1.
Tensor arange(Graph& graph, const Dim& count);

/// Each element's own position along `axis`, as i64.
Tensor positions(Graph& graph, const Shape& shape, int axis);

/// The number of each element's diagonal in a `matrix`: its column less its row.
Tensor diagonals(Graph& graph, const Shape& matrix);

}  // namespace braze::ops
