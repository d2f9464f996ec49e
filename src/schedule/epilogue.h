#pragma once

#include "schedule/product.h"

namespace braze::schedule {

/// A product or a transform, then the elementwise work that is done on its results before they are
/// stored. Only the last node is used outside.
using Epilogue = std::vector<NodeId>;

/// The longest epilogue of each product and transform. `users` lists the live users of each node.
std::vector<Epilogue> find_epilogues(Graph& graph, const std::vector<std::vector<NodeId>>& users,
                                     const Target& target);

}  // namespace braze::schedule
