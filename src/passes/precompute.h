// Works out at compile time all that is the same on every run: packed, scaled and converted
// weights.
#pragma once

#include "graph/graph.h"
#include "runtime/executable.h"

namespace braze {

/// Runs a graph with no inputs, and takes the memory of its results from the allocator.
using GraphRunner = std::function<std::vector<Array>(const Graph&, const Allocator&)>;

/// The result's constants are aligned, lie together on huge pages, and share nothing with `source`.
std::unique_ptr<Graph> precompute(const Graph& source, const GraphRunner& run);

}  // namespace braze
