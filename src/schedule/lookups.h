#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// Rewrites each product of one-hot rows and finite weights as the lookup that it is. JAX and Keras
/// often spell an embedding that way.
std::unique_ptr<Graph> use_lookups(const Graph& source);

}  // namespace braze::schedule
