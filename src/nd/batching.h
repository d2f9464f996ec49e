// `vmap`, as one rule for each primitive.
#pragma once

#include "graph/graph.h"

namespace braze::nd {

/// The outputs of `region` for each slice along the first axis of `mapped`, stacked along one. The
/// region takes those slices, and then `fixed`.
Tensors map_region(const Graph& region, const Tensors& mapped, const Tensors& fixed);

}  // namespace braze::nd
