// What each primitive means, as plain loops over arrays. Operands may be unaligned.
#pragma once

#include "graph/graph.h"

namespace braze {

/// The value of `node`, which has no regions and is no Input, Call or Result. Its sums and products
/// of floats accumulate in f64. A bad position of a Gather or Scatter throws `Error`.
Array compute(const Node& node, std::span<const Array> operands, std::span<const int64_t> symbols);

/// An operand of a Contract as a view of `source`, since its own elements can be far too many.
struct Factor {
  Array source;
  Index index;
};

/// The value of the Contract `node`, whose operands have `shape`.
Array compute_contraction(const Node& node, const Extents& shape, const Factor& a, const Factor& b,
                          std::span<const int64_t> symbols);

}  // namespace braze
