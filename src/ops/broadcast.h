// Agreement between sizes that may be symbolic.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// Requires `a == b`, now or at run time. `message` has a {} for each of `values`.
void require_equal(Graph& graph, const Dim& a, const Dim& b, std::string message,
                   sym::Exprs values = {});
void require_at_most(Graph& graph, const Dim& a, const Dim& b, std::string message,
                     sym::Exprs values = {});

/// The simpler of two sizes, which must be equal. `what` names them in the error.
Dim same_size(Graph& graph, const Dim& a, const Dim& b, std::string_view what);

/// Whether the graph may go on as if `a == b`. A run where that is false needs another graph.
bool guess_equal(Graph& graph, const Dim& a, const Dim& b);

/// `x` under a shape that must equal its own, and may be written differently.
Tensor with_shape(Tensor x, const Shape& shape, std::string_view what);

/// Where two sizes may differ or not, this guesses that they do not, if the graph allows guesses.
Shape broadcast_shapes(Graph& graph, const Shape& a, const Shape& b);

/// Repeats `x` along its axes of size 1 and along new leading axes.
Tensor broadcast_to(Tensor x, const Shape& shape);
Tensors broadcast(Tensors tensors);

/// Places the axes of `x` at `axis` onward in `rank` axes, so that it broadcasts along the others.
Tensor along(Tensor x, int axis, int rank);

}  // namespace braze::ops
