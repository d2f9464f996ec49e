// Attention skips the last keys, where its mask hides them from a whole block of queries. Those are
// a short sentence's padding, and the future of a causal model.
#pragma once

#include "schedule/chain.h"
#include "schedule/emitter.h"

namespace braze::schedule {

/// The attention in a chain, if hidden keys add exactly nothing to its result.
struct MaskedAttention {
  const Stage* scores;
  const Stage* mixed;  ///< The product of the weights and the values.
  Tensors over_keys;   ///< The stages' values and the folds that run along the keys.
};

std::optional<MaskedAttention> find_masked_attention(const Chain& chain,
                                                     const Partition& partition);

/// How many keys the `rows` of one `group` of the scores need, in whole panels. That is all
/// of them if a hidden key or value is not finite, since it then shows in the result.
sym::Expr count_visible_keys(Emitter& emitter, const MaskedAttention& attention,
                             const sym::Expr& group, const loop::Span& rows);

}  // namespace braze::schedule
