#pragma once

#include "graph/graph.h"

namespace braze {

/// Throws unless `node` fits its inputs in `graph`: `Error` for a dtype that its op does not take,
/// and `InternalError` for anything else.
void verify(const Graph& graph, const Node& node);

}  // namespace braze
