#pragma once

#include "schedule/sums.h"

namespace braze::schedule {

/// `accumulate`, for a contraction of codes: see schedule/quantized.h.
loop::Values accumulate_codes(Emitter& emitter, Tensor contraction, const TileWork& work,
                              loop::Values sums);

/// For a left operand of floats: the weights in the words at `indices`, turn after turn.
loop::Values decode_words(Emitter& emitter, Tensor contraction, const std::vector<Index>& indices);

}  // namespace braze::schedule
