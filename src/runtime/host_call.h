// Work that is plain C++ and not a generated kernel: sorting, compaction, strings, trees.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "braze/custom_op.h"

namespace braze {

class ThreadPool;

/// A function of aligned arrays. Its attributes come as constant arrays among the inputs.
/// It must not write to an input, and it throws `Error` for a user's mistake.
using HostSignature = std::vector<Array>(std::span<const Array> inputs, ThreadPool& threads);
using HostFunction = std::function<HostSignature>;

/// `host/functions.h` describes each function under its name. A custom operator takes
/// one more input than its own, which it ignores.
HostFunction find_host_function(std::string_view name);

/// Null unless it was registered.
const CustomOp* find_custom_op(std::string_view name);
bool has_custom_ops();

}  // namespace braze
