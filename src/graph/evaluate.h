// The reference evaluator: slow, plain, and independent of the scheduler and the code generator.
#pragma once

#include "graph/graph.h"
#include "runtime/thread_pool.h"

namespace braze {

/// Sees the value of a node of `graph`, which is the evaluated graph or a region in it.
using Observer = std::function<void(const Graph& graph, NodeId id, const Array& value)>;

/// The outputs of `graph`, each an array of its own. It runs the live nodes in order, and throws
/// what compiled code would. `observe` sees each value that is stored, which is all but the views
/// that only contractions read. `threads` serve the host calls.
std::vector<Array> evaluate(const Graph& graph, std::span<const Array> inputs, ThreadPool& threads,
                            const Observer& observe = {});

}  // namespace braze
