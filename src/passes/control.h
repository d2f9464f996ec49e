// Each function adds a simpler form of `node` to `graph`, which holds its inputs, and gives its
// results. Those that are not `needed` may be missing.
#pragma once

#include "graph/graph.h"

namespace braze {

/// Inlines the branch that a decided If takes.
Tensors simplify_branches(Graph& graph, const Node& node, const std::vector<bool>& needed);

/// Stops carrying the values that a While never changes, and computes before it what every trip
/// would compute alike. Nothing that can fail moves out, since there may be no trips. Constants and
/// views move in instead, where the kernels that read them can see them.
Tensors simplify_loop(Graph& graph, const Node& node, const std::vector<bool>& needed);

}  // namespace braze
