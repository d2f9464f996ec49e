// What a region keeps to itself, and how its nodes move out of it.
#pragma once

#include "graph/graph.h"

namespace braze {

std::vector<Type> output_types(const Graph& graph);

/// The symbols that the nodes of `graph` bind. They mean nothing outside it.
sym::Exprs bound_symbols(const Graph& graph);

bool depends_on_any(const sym::Expr& x, const sym::Exprs& symbols);

/// Whether `condition` holds at all sizes.
bool is_proven(const SizeCheck& condition);

/// `x` as a tensor of `shape`, which has the same sizes at run time. Those of `binds` among them
/// take their values from `x`.
Tensor adopt_shape(Tensor x, const Shape& shape, const sym::Exprs& binds);

/// Adds the live nodes of `region` to its sibling `graph`, and gives its outputs. The symbols that
/// it binds move along, so a region may be inlined with only one list of arguments.
Tensors inline_region(Graph& graph, const Graph& region, const Tensors& arguments);

/// The same, giving what each live node has become.
Tensors inline_nodes(Graph& graph, const Graph& region, const Tensors& arguments);

}  // namespace braze
