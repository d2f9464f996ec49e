// Folds that run the evaluator, on so few elements that no broadcast becomes a large literal.
#include "base/ranges.h"
#include "graph/compute.h"
#include "graph/folds.h"
#include "graph/primitives.h"

namespace braze {

Tensor uniform(Graph& graph, Scalar value, const Shape& shape) {
  Tensor one = prim::scalar(graph, value);
  if (product(shape) == 1) return prim::constant(graph, one->data.reshaped(*to_extents(shape)));
  return graph.add({.op = Op::View, .type = {value.dtype, shape}, .inputs = {one.id()}});
}

Tensor literal(Graph& graph, const Array& value) {
  Tensor x = prim::constant(graph, value);
  std::optional<Scalar> only = value.dtype() == DType::String ? std::nullopt : uniform_value(x);
  return only ? uniform(graph, *only, x.shape()) : x;
}

bool is_foldable(const Graph& graph, const Node& node, int64_t limit) {
  if (node.inputs.empty() || !is_small(node.type.shape, limit)) return false;
  if (node.op != Op::View) return std::ranges::none_of(node.index, has_symbol);
  // A view that repeats elements is worth more than its value: a kernel loads each of them once.
  return proves_le(product(node.type.shape), product(graph[node.inputs[0]].type.shape));
}

std::optional<Array> try_compute(const Node& node, std::span<const Array> operands) {
  try {
    return compute(node, operands, {});
  } catch (const Error&) {
    return {};  // The bad index is reported if the node ever runs.
  }
}

Tensor fold_constants(Graph& graph, const Node& node) {
  if (!is_foldable(graph, node, kMostFolded)) return {};
  if (node.op == Op::View) {
    std::optional<Array> value = known_value(graph, node);
    return value ? literal(graph, *value) : Tensor();
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Tensor x(&graph, node.inputs[i]);
    bool is_table = node.op == Op::Gather && i == 0;
    if (!is_table && !is_small(x.shape())) return {};
    if (x->op != Op::Iota && (x->op == Op::View ? x.input(0) : x)->op != Op::Constant) return {};
  }
  std::vector<Array> operands;
  for (NodeId id : node.inputs) {
    std::optional<Array> value = known_value(graph, graph[id]);
    if (!value) return {};
    operands.push_back(*value);
  }
  std::optional<Array> value = try_compute(node, operands);
  return value ? literal(graph, *value) : Tensor();
}

Tensor fold_broadcasts(Graph& graph, const Node& node) {
  if (node.op != Op::Map) return {};
  Index used;
  for (NodeId id : node.inputs) {
    if (graph[id].op != Op::View) return {};
    const Node& source = graph[graph[id].inputs[0]];
    if (source.op != Op::Constant && source.op != Op::Sizes) return {};
    used = join(std::move(used), graph[id].index);
  }
  Index axes = axes_of(node.type.shape);
  Node core = node;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (!depends_on(used, axes[axis])) core.type.shape[axis] = 1;
  }
  const Shape shape = core.type.shape;
  if (shape == node.type.shape || !is_small(shape) || std::ranges::any_of(used, has_symbol))
    return {};
  for (NodeId& id : core.inputs)
    id = prim::view(Tensor(&graph, id).input(0), shape, graph[id].index).id();
  return prim::view(prim::make(graph, std::move(core)), node.type.shape, axes_of(shape));
}

}  // namespace braze
