// What a stage costs, and the sizes of loop and task that follow from it.
#pragma once

#include "loop/nest.h"
#include "schedule/chain.h"

namespace braze::schedule {

/// The arithmetic that `stage` does: exact for a product, and otherwise a rough count.
Dim flops_of(const Stage& stage);

/// How many positions of `stage` make a task.
int64_t positions_per_task(const Stage& stage);

/// The bytes in a row of what `stage` writes.
int64_t row_bytes(const Stage& stage);

/// The count to plan for. Its one symbol, if that multiplies a number, is taken for a batch of one.
int64_t typical(const Dim& count);

/// Whether the threads can share out the panels of `chain`: its last stage is its only product.
bool divides_by_panels(const Chain& chain);

/// The fewest rows that make whole tiles of each product in `chain`.
int64_t tile_rows(const Chain& chain);

/// The most rows that `chain` should take at a time.
int64_t block_rows(const Chain& chain, const Target& target);

/// Whether `chain` is quicker than its stages would be apart.
bool pays(const Chain& chain, const Target& target, int threads);

/// 1 for the sizes at which `chain` would leave threads idle, and otherwise 0. That is attention of
/// a few queries to a long cache, whose stages can be shared out by keys and by features instead.
Dim starves_threads(const Chain& chain, int threads);

/// How many neighbours along `extent` a stencil computes at once.
int run_length(const Dim& extent, const Target& target);

/// The width of the innermost loop of `stage`, which runs over `extent`.
loop::Width width_for(const Stage& stage, const Dim& extent, const Target& target);

}  // namespace braze::schedule
