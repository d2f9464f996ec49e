#pragma once

#include "graph/graph.h"

namespace braze {

/// Gives what `old` becomes in `graph`, where `node` is `old` with its inputs moved there already.
/// Returning no tensor keeps `node` as it is.
using Rewriter = std::function<Tensor(Graph& graph, const Node& node, NodeId old)>;

/// Builds the next version of `source` from its live nodes, in order. Inputs stay as they are, and
/// so do regions: see `rewrite_regions`.
std::unique_ptr<Graph> rewrite(const Graph& source, const Rewriter& rewriter);

using GraphPass = std::function<std::unique_ptr<Graph>(const Graph&)>;

/// Applies `pass` to each region of `source` at any depth, innermost first, and then to `source`.
std::unique_ptr<Graph> rewrite_regions(const Graph& source, const GraphPass& pass);

}  // namespace braze
