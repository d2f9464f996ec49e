#pragma once

#include "runtime/program.h"

namespace braze::schedule {

/// Gives each of `buffers` memory for just the steps that touch it: a place in the arena of the
/// plan before its first step, or an array of its own if it is an output. Lets go of the host's
/// results and of constants in mapped files after their last steps.
void plan_memory(Routine& routine, const std::vector<Type>& buffers);

}  // namespace braze::schedule
