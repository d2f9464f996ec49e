// Kernels of several elementwise stages.
//
// Neighbouring stages of one shape run in step, in one loop. Stages that read each
// other's neighbouring lines, as the sweeps of a stencil do, run a band of lines at a time in a
// thread's scratch memory. The lines where two bands meet are computed twice.
#pragma once

#include "schedule/chain.h"
#include "schedule/emitter.h"

namespace braze::schedule {

/// Whether `stage`, which comes just before `chain`, can share its loop.
bool can_step_with(const Stage& stage, const Chain& chain, const Partition& partition);
void emit_in_step(Emitter& emitter, const Chain& chain);

/// Whether `chain`, of which all stages but the last are local, is quicker in bands.
bool pays_in_bands(const Chain& chain, const Partition& partition, const Target& target);
void emit_in_bands(Emitter& emitter, const Chain& chain);

}  // namespace braze::schedule
