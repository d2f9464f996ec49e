// The loops of each kind of kernel, and how they are cut into tasks. No cut falls inside a fold, so
// the results do not depend on the number of threads.
#pragma once

#include "schedule/chain.h"
#include "schedule/emitter.h"

namespace braze::schedule {

KernelPlan emit_kernel(const Chain& chain, const Partition& partition, const Target& target,
                       int threads);

}  // namespace braze::schedule
