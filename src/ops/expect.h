// Demands on a user's tensors. `what` names the tensor in the error.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// `x`, which must have `rank` axes.
Tensor with_rank(Tensor x, int rank, std::string_view what);

/// The one element of `x`, which may have any number of axes.
Tensor only_element(Tensor x, std::string_view what);

/// The integers `indices` as i64. One that is too large for that stays out of range.
Tensor as_positions(Tensor indices);

/// `sizes`, of which none may be negative.
Shape checked_shape(Graph& graph, const Shape& sizes);

/// Stops the run with `message` unless every element of `condition` is true.
void require_all(Tensor condition, std::string message);

}  // namespace braze::ops
