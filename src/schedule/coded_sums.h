#pragma once

#include "schedule/sums.h"

namespace braze::schedule {

/// `accumulate`, for a contraction of codes: see schedule/quantized.h.
loop::Values accumulate_codes(Emitter& emitter, Tensor contraction, const TileWork& work,
                              loop::Values sums);

}  // namespace braze::schedule
