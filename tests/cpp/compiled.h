#pragma once

#include "runtime/executable.h"
#include "session/compile.h"

namespace braze::test {

/// The targets that this machine runs, and the tile geometry of each other one on this machine's
/// instructions.
const std::vector<Target>& test_targets();

std::vector<Array> compile_and_run(const Graph& graph, const std::vector<Array>& inputs,
                                   const Target& target);

}  // namespace braze::test
