// Work that is plain C++ and not a generated kernel: sorting, compaction, strings, trees.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "braze/array.h"

namespace braze {

class ThreadPool;

/// A function of aligned arrays. Its attributes come as constant arrays among the inputs.
/// It must not write to an input, and it throws `Error` for a user's mistake.
using HostFunction = std::vector<Array> (*)(std::span<const Array> inputs, ThreadPool& threads);

/// `host/functions.h` describes each function under its name.
HostFunction find_host_function(std::string_view name);

/// Whether equal inputs give equal results. If not, a call must not be folded, merged or hoisted.
bool is_pure_host_function(std::string_view name);

}  // namespace braze
