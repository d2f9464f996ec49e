// Chooses layouts, by rewriting the graph so that row-major order is right for every stored tensor.
//
// A node is rebuilt with its axes in the order in which its main operand lies in memory, under a
// view that puts them back. Those views compose with the next node's, so transposes sink through
// the graph and cancel, and what follows a convolution stays channels-last.
#pragma once

#include "graph/graph.h"
#include "loop/target.h"

namespace braze::schedule {

/// With no `target`, contractions are not made into products.
std::unique_ptr<Graph> arrange(const Graph& source, const Target* target);

/// Makes each output, and each operand that the host reads, a reshape of a tensor that is stored
/// whole. The outputs get memory of their own.
std::unique_ptr<Graph> store_for_host(const Graph& source);

}  // namespace braze::schedule
