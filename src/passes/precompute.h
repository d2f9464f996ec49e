// Works out at compile time all that is the same on every run: packed, scaled and converted
// weights.
#pragma once

#include "graph/graph.h"

namespace braze {

/// Does what `Preparation` describes, with a graph in place of the program.
using Preparer = std::function<std::vector<Array>(
    std::vector<Array> tables, std::vector<Array> copies, const Graph& computed)>;

/// The result's constants all come from `prepare`.
std::unique_ptr<Graph> precompute(const Graph& source, const Preparer& prepare);

}  // namespace braze
