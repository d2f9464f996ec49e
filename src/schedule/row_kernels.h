// Kernels that work on blocks of rows.
#pragma once

#include "schedule/chain.h"
#include "schedule/emitter.h"

namespace braze::schedule {

/// A task takes a block of rows through the stages of `chain`, or through one panel of its last.
void emit_by_rows(Emitter& emitter, const Chain& chain, int threads);

}  // namespace braze::schedule
