#pragma once

#include "graph/graph.h"

namespace braze::nd {

/// For each element of a tensor of `shape`, the sum of `g` over the positions whose `index` it is.
/// That is a sum, a reshape and some padding for most views, and a scatter for the rest.
Tensor adjoint_of_view(const Index& index, const Shape& shape, Tensor g);

}  // namespace braze::nd
