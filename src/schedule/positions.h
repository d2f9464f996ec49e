#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// Adds the Gather or Scatter `node` with what kernels take for granted: that each position that is
/// an Iota is in range and not negative, and that position 0 exists to stand in for a bad one.
Tensor guard_positions(Graph& graph, Node node);

}  // namespace braze::schedule
