#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// The results of the operator that was registered under `name`. No two calls are merged.
Tensors call_custom(Graph& graph, const std::string& name, const Tensors& inputs);

}  // namespace braze::ops
