// Work that is plain C++ and not a generated kernel: sorting, compaction, strings, trees.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "braze/array.h"

namespace braze {

class ThreadPool;

/// A pure function of aligned arrays. Its attributes come as constant arrays among the inputs.
/// It must not write to an input, and it throws `Error` for a user's mistake.
using HostFunction = std::vector<Array> (*)(std::span<const Array> inputs, ThreadPool& threads);

HostFunction find_host_function(std::string_view name);

}  // namespace braze
