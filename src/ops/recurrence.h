#pragma once

#include <functional>

#include "graph/graph.h"

namespace braze::ops {

/// What one step of a recurrence sees, as tensors of the graph that it is built in.
struct Moment {
  Tensors state;
  Tensors slices;  ///< This step's slice of each sequence. A null sequence gives a null slice.
  Tensors fixed;   ///< Null ones stay null here too.
};

/// Returns the next state, with the types of the last, and then the values to collect.
using Step = std::function<Tensors(const Moment&)>;

/// Runs `step` for each position along the first axis of `sequences`, from the last if `backward`.
/// Returns the final state, and then each collected value stacked in the order of the positions.
Tensors recur(const Tensors& state, const Tensors& sequences, const Tensors& fixed,
              const Step& step, bool backward = false);

/// The running log(sum(exp(x))) along `axis`, which overflows only where its result does.
Tensor running_log_sum_exp(Tensor x, int axis);

}  // namespace braze::ops
