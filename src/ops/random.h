// Random numbers, as a hash of a key and each element's position. They are computed in generated
// kernels, and do not depend on the number of threads.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// A u64 scalar. With no seed it differs from all other keys, and is drawn again each time that a
/// run reaches it.
Tensor random_key(Graph& graph, std::optional<uint64_t> seed);

/// A one-to-one hash of u64s.
Tensor scramble(Tensor x);

Tensor random_bits(Tensor key, const Shape& shape);

/// In [0, 1). The dtype is f32 or f64, as for `random_normal`.
Tensor random_uniform(Tensor key, const Type& type);
Tensor random_normal(Tensor key, const Type& type);

/// i64[rows, count]: classes drawn from the softmax of each row of `logits`.
Tensor random_classes(Tensor key, Tensor logits, const Dim& count);

}  // namespace braze::ops
