#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// Whether the constant `x` looks like trained weights, from a sample of what it is made from.
/// Weights that select or count, being mostly zeros or short binary fractions, give exact results
/// that users rely on.
bool looks_trained(Tensor x);

}  // namespace braze::schedule
