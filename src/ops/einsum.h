#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// NumPy's einsum, as contractions of two operands each in an order chosen for its cost.
Tensor einsum(std::string_view equation, const Tensors& operands);

}  // namespace braze::ops
