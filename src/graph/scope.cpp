#include "graph/scope.h"

#include "base/ranges.h"
#include "graph/primitives.h"

namespace braze {

std::vector<Type> output_types(const Graph& graph) {
  return map(graph.outputs, [&](NodeId id) { return graph[id].type; });
}

sym::Exprs bound_symbols(const Graph& graph) {
  sym::Exprs symbols;
  for (NodeId id = 0; id < graph.size(); ++id) symbols = join(std::move(symbols), graph[id].binds);
  return symbols;
}

bool depends_on_any(const sym::Expr& x, const sym::Exprs& symbols) {
  return std::ranges::any_of(symbols, [&](const sym::Expr& s) { return depends_on(x, s); });
}

bool is_proven(const SizeCheck& condition) {
  return proves_le(condition.left, condition.right) &&
         (condition.relation == SizeCheck::Relation::LessEqual ||
          proves_le(condition.right, condition.left));
}

Tensor adopt_shape(Tensor x, const Shape& shape, const sym::Exprs& binds) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] == x.dim(axis) || !contains(binds, shape[axis])) continue;
    Tensor size = prim::sizes(x.graph(), DType::I64, {}, {x.dim(axis)});
    prim::make(x.graph(), {.op = Op::Bind, .inputs = {size.id()}, .binds = {shape[axis]}});
  }
  return prim::view(x, shape, axes_of(shape));
}

Tensors inline_region(Graph& graph, const Graph& region, const Tensors& arguments) {
  return pick(inline_nodes(graph, region, arguments), region.outputs);
}

Tensors inline_nodes(Graph& graph, const Graph& region, const Tensors& arguments) {
  Origin outer = graph.origin;
  std::vector<bool> live = live_nodes(region);
  Tensors moved(region.size());
  for (NodeId id = 0; id < region.size(); ++id) {
    if (!live[id]) continue;
    Node node = region[id];
    graph.origin = node.origin;
    for (NodeId& input : node.inputs) input = moved[input].id();
    moved[id] = node.op == Op::Input
                    ? adopt_shape(arguments.at(node.number), node.type.shape, node.binds)
                    : prim::make(graph, std::move(node));
  }
  graph.origin = outer;
  return moved;
}

}  // namespace braze
