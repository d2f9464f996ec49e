// The parts of attention, over [batch, heads, positions, features]. Keys and values may have fewer
// heads than queries: each then serves a group of neighbouring query heads.
#pragma once

#include "ops/elementwise.h"

namespace braze::ops {

/// From [batch, positions, heads * features], and back.
Tensor split_heads(Tensor x, const Dim& heads);
Tensor merge_heads(Tensor x);

/// Repeats each head, along axis 1, so that there are `heads`.
Tensor repeat_heads(Tensor x, const Dim& heads);

/// [batch, heads, queries, keys], times `scale` or else over the square root of the features.
Tensor attention_scores(Tensor queries, Tensor keys, std::optional<double> scale);

/// The sum of `values` under the weights [batch, heads, queries, keys].
Tensor attend(Tensor weights, Tensor values);

/// i64[queries, keys]: how far each key lies after each query.
Tensor key_offsets(Tensor scores);

/// Turns pairs of the leading features by the angles that have these cosines and sines, one for
/// each pair. A pair is two neighbours if `interleaved`, and otherwise one feature from each half.
Tensor rotate_pairs(Tensor x, Tensor cosines, Tensor sines, bool interleaved);

}  // namespace braze::ops
