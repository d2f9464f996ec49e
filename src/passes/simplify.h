#pragma once

#include "graph/graph.h"

namespace braze {

/// `graph` and its regions with the rules of `algebra.h` applied, decided branches inlined, work
/// that no trip changes moved out of loops, and what is dead left out.
///
/// A rule that changes rounding applies only to a value that is used by nothing but approximations
/// such as `exp`. So `floor(x / 49)`, or a mean that is an output, is still exact.
std::unique_ptr<Graph> simplify(const Graph& graph);

}  // namespace braze
