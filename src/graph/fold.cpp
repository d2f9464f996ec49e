#include "graph/fold.h"

#include "graph/primitives.h"

namespace braze {

Tensor fold(Graph& graph, const Node& node) {
  if (node.op != Op::View) return {};
  Tensor x(&graph, node.inputs[0]);
  const Shape& shape = node.type.shape;
  if (shape == x.shape() && node.index == axes_of(shape)) return x;
  if (x->op == Op::View) return prim::view(x.input(0), shape, substitute(x->index, node.index));
  if (x->op == Op::Iota) return prim::iota(graph, shape, substitute(x->index[0], node.index));
  return {};
}

}  // namespace braze
