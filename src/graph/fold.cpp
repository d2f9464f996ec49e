// The folds that need no elements, and the order in which all are tried.
#include "graph/fold.h"

#include "base/ranges.h"
#include "graph/folds.h"
#include "graph/primitives.h"
#include "graph/symbolic.h"

namespace braze {
namespace {

bool is_empty(const Shape& shape) { return contains(shape, 0); }

bool are_units(const Shape& sizes) {
  return std::ranges::all_of(sizes, [](const Dim& size) { return size == 1; });
}

/// The View `node` of the Assemble `whole` as a view of one piece, if it stays inside one.
Tensor view_of_piece(const Node& node, Tensor whole) {
  auto corner = whole->index.begin();
  for (Tensor piece : whole.inputs()) {
    Index index;
    bool inside = true;
    for (int axis = 0; axis < whole.rank(); ++axis) {
      index.push_back(node.index[axis] - *corner++);
      inside = inside && proves_le(0, index[axis]) && proves_lt(index[axis], piece.dim(axis));
    }
    if (inside) return prim::view(piece, node.type.shape, index);
  }
  return {};
}

Tensor fold_view(const Node& node, Tensor x) {
  const Shape& shape = node.type.shape;
  if (x->op == Op::View || x->op == Op::Iota) {
    Index index = substitute(x->index, node.index);
    // Each reshape of a permutation can double an index, so a long chain of them is cut.
    if (!std::ranges::all_of(index, is_short)) return prim::view(prim::copy(x), shape, node.index);
    return x->op == Op::View ? prim::view(x.input(0), shape, index)
                             : prim::iota(x.graph(), shape, index[0]);
  }
  if (auto value = uniform_value(x); value && x.dtype() != DType::String) {
    return uniform(x.graph(), *value, shape);
  }
  // This finds the known sizes in a shape of which others are computed at run time.
  bool holds_sizes = is_integer(x.dtype()) && is_small(x.shape(), kMostSizes);
  return x->op == Op::Assemble && holds_sizes ? view_of_piece(node, x) : Tensor();
}

Tensor fold_assemble(const Node& node, const Tensors& pieces) {
  Tensors kept;
  std::vector<Index> corners;
  int64_t rank = std::ssize(node.type.shape);
  for (int i = 0; i < std::ssize(pieces); ++i) {
    if (is_empty(pieces[i].shape())) continue;
    kept.push_back(pieces[i]);
    corners.push_back(part(node.index, i * rank, (i + 1) * rank));
  }
  if (kept.empty()) return {};
  if (kept.size() == 1) return prim::view(kept[0], node.type.shape, axes_of(node.type.shape));
  return kept.size() < pieces.size() ? prim::assemble(node.type.shape, kept, corners) : Tensor();
}

/// A Reduce or Contract over no elements, or over one.
Tensor fold_short_sum(const Node& node, const Tensors& inputs) {
  const auto& [dtype, shape] = node.type;
  Shape folded = part(inputs[0].shape(), std::ssize(shape));
  if (is_empty(folded)) {
    return uniform(inputs[0].graph(), Scalar::identity(node.scalar.value_or(ScalarOp::Add), dtype),
                   shape);
  }
  if (!are_units(folded)) return {};
  Tensors only = map(inputs, [&](Tensor x) {
    return prim::view(x, node.type.shape, join(axes_of(node.type.shape), Index(folded.size())));
  });
  return node.op == Op::Reduce ? only[0] : prim::map(ScalarOp::Mul, only);
}

Tensor fold_select(const Tensors& inputs) {
  if (auto condition = uniform_value(inputs[0])) return inputs[condition->bits ? 1 : 2];
  return inputs[1] == inputs[2] ? inputs[1] : Tensor();
}

Tensor fold_structure(Graph& graph, const Node& node) {
  Tensors inputs = map(node.inputs, [&](NodeId id) { return Tensor(&graph, id); });
  switch (node.op) {
    case Op::Map: return node.scalar == ScalarOp::Select ? fold_select(inputs) : Tensor();
    case Op::View: return fold_view(node, inputs[0]);
    case Op::Assemble: return fold_assemble(node, inputs);
    case Op::Reduce:
    case Op::Contract: return fold_short_sum(node, inputs);
    case Op::Scan: return node.type.shape[node.number] == 1 ? inputs[0] : Tensor();
    case Op::Scatter: return is_empty(inputs[1].shape()) ? inputs[0] : Tensor();
    default: return {};
  }
}

}  // namespace

Tensor fold(Graph& graph, const Node& node) {
  if (node.op <= Op::Constant || node.op == Op::Copy || node.op == Op::Transform ||
      node.op >= Op::Append || node.code_bits != 0)
    return {};
  if (node.op == Op::View && node.type == graph[node.inputs[0]].type &&
      node.index == axes_of(node.type.shape)) {
    return {&graph, node.inputs[0]};
  }
  if (is_empty(node.type.shape)) return uniform(graph, {node.type.dtype}, node.type.shape);
  for (auto rule :
       {fold_structure, fold_formulas, fold_constants, fold_broadcasts, fold_elements}) {
    if (Tensor folded = rule(graph, node)) return folded;
  }
  return {};
}

}  // namespace braze
