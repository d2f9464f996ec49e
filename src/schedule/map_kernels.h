// Kernels whose stage is a formula, with any folds inside it.
#pragma once

#include "schedule/emitter.h"

namespace braze::schedule {

void emit_map(Emitter& emitter, const Stage& stage);

}  // namespace braze::schedule
