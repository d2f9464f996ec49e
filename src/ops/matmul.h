#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// NumPy's matmul: leading axes broadcast, and a vector acts as one row or one column.
Tensor matmul(Tensor a, Tensor b);

}  // namespace braze::ops
