#pragma once

#include "graph/graph.h"

namespace braze {

/// A simpler tensor with exactly the value that `node` would have, or none. `node` is not in
/// `graph` yet, but its inputs are, and they are folded already.
Tensor fold(Graph& graph, const Node& node);

/// The one value that all elements of `x` have, if that is known.
std::optional<Scalar> uniform_value(Tensor x);

}  // namespace braze
