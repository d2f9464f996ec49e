#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// Makes an `Append` of each output that lengthens an input and enters a product, as a decoder's
/// keys and values are. `source` must be no region.
std::unique_ptr<Graph> append_to_caches(const Graph& source);

}  // namespace braze::schedule
