// Winograd's inner product, for CPUs whose adders idle beside their multipliers:
//
//     a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1
//
// The last two terms are summed once for a row and once for a column. Of every three terms two are
// paired, so two multiply-adds and two additions do the work of three multiply-adds.
#pragma once

#include "graph/graph.h"
#include "loop/target.h"

namespace braze::schedule {

/// Pairs the products by large, dense weights. The result guesses that their operands are finite.
std::unique_ptr<Graph> pair_products(const Graph& source, const Target& target);

}  // namespace braze::schedule
