// Kernels that work on blocks of rows.
#pragma once

#include "schedule/chain.h"
#include "schedule/emitter.h"

namespace braze::schedule {

/// A task is a block of rows by one panel. A block stays in L2 while the panels stream past it.
void emit_product(Emitter& emitter, const Stage& stage, int threads);

/// A task takes a block of one group's rows through all the stages.
void emit_chain(Emitter& emitter, const Chain& chain);

}  // namespace braze::schedule
