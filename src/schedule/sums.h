// The innermost loop of a product, where nearly all of a model's time goes.
#pragma once

#include "schedule/emitter.h"
#include "schedule/loops.h"

namespace braze::schedule {

/// A tile of a product, and a stretch of its sum.
struct TileWork {
  std::vector<Index> rows;  ///< For each row, its position on all axes before the columns.
  Index vectors;            ///< The columns of each vector.
  Index sum_index;          ///< The position on the sum's axes, over the loops of `sum_spans`.
  Spans sum_spans;
  int unroll;

  /// The vectors of the right operand at a position in those loops, for one of a word's turns.
  std::function<loop::Values(const Index& position, int turn)> right;

  /// Called in each step, with its position in those loops and how many terms it takes.
  std::function<void(const Index& position, int terms)> on_step;
};

/// Adds the work's terms to `sums`, which lie row by row.
loop::Values accumulate(Emitter& emitter, Tensor contraction, const TileWork& work,
                        loop::Values sums);

}  // namespace braze::schedule
