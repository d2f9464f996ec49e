// Winograd's minimal filtering. A block of m outputs of a filter of r taps takes m + r - 1
// multiplications in place of m r, on each axis, between two transforms that need few.
#pragma once

#include "graph/graph.h"
#include "loop/target.h"

namespace braze::schedule {

/// Rewrites the convolutions for which it pays. The result guesses that their operands are finite.
std::unique_ptr<Graph> use_winograd(const Graph& source, const Target& target);

}  // namespace braze::schedule
