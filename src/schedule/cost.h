// What a stage costs, and the sizes of loop and task that follow from it.
#pragma once

#include "loop/nest.h"
#include "schedule/partition.h"

namespace braze::schedule {

/// The arithmetic that `stage` does: exact for a product, and otherwise a rough count.
Dim flops_of(const Stage& stage);

/// How many positions of `stage` make a task.
int64_t positions_per_task(const Stage& stage);

/// How many neighbours along `extent` a stencil computes at once.
int run_length(const Dim& extent, const Target& target);

/// The width of the innermost loop of `stage`, which runs over `extent`.
loop::Width width_for(const Stage& stage, const Dim& extent, const Target& target);

}  // namespace braze::schedule
