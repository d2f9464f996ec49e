// Reverse-mode differentiation, as one rule for each primitive.
#pragma once

#include "graph/graph.h"

namespace braze::nd {

/// Inlines `region` into `graph`. Gives its outputs, and the gradient of their sum under the
/// weights `seeds` with respect to each of its `wanted` inputs. A missing or null seed is 0.
std::pair<Tensors, Tensors> pull_back(Graph& graph, const Graph& region, const Tensors& arguments,
                                      const std::vector<int>& wanted, const Tensors& seeds);

}  // namespace braze::nd
