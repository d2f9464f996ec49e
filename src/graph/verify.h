#pragma once

#include "graph/graph.h"

namespace braze {

/// Throws unless `node` fits its inputs in `graph`: `Error` for a dtype that its op does not take,
/// and `InternalError` for anything else.
void verify(const Graph& graph, const Node& node);

/// Verifies each live node of `graph` and its regions, and that each symbol is bound before use.
void verify(const Graph& graph);

}  // namespace braze
