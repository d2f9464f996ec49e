#pragma once

#include "schedule/product.h"

namespace braze::schedule {

/// A product, and the elementwise work that is done on each tile before it is stored.
struct Epilogue {
  Product product;
  std::vector<NodeId> members;  ///< From the product on. Only the last is used outside.
};

/// The longest epilogue of each product. `users` lists the live users of each node.
std::vector<Epilogue> find_epilogues(Graph& graph, const std::vector<std::vector<NodeId>>& users,
                                     const Target& target);

}  // namespace braze::schedule
