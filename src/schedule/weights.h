#pragma once

#include "graph/graph.h"

namespace braze::schedule {

/// Whether the constant `x` looks like trained weights, from a sample of what it is made from.
/// Weights that select or count, being mostly zeros or short binary fractions, give exact results
/// that users rely on.
bool looks_trained(Tensor x);

/// Whether `x` is a constant of signed bytes from -64 to 64.
bool has_seven_bits(Tensor x);

/// The dtype of 16 bits that holds the f32 tensor `x` exactly, if it is large and one is known to.
std::optional<DType> half_for(Tensor x);

/// `x` in that dtype, or else as it is.
Tensor in_halves(Tensor x);

}  // namespace braze::schedule
