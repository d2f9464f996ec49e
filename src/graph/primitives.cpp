#include "graph/primitives.h"

#include "base/error.h"
#include "base/ranges.h"
#include "graph/fold.h"
#include "graph/verify.h"

namespace braze::prim {
namespace {

Tensor convert(ScalarOp op, Tensor x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return make(x.graph(),
              {.op = Op::Map, .type = {dtype, x.shape()}, .inputs = {x.id()}, .scalar = op});
}

Type without_last(Tensor x, int axes) { return {x.dtype(), part(x.shape(), 0, x.rank() - axes)}; }

}  // namespace

Tensor make(Graph& graph, Node node) {
  verify(graph, node);
  if (Tensor folded = fold(graph, node)) return folded;
  return graph.add(std::move(node));
}

Tensor constant(Graph& graph, Array data) {
  Type type{data.dtype(), to_shape(data.shape())};
  return graph.add({.op = Op::Constant, .type = std::move(type), .data = {std::move(data)}});
}

Tensor scalar(Graph& graph, Scalar value) {
  Array data(value.dtype, {});
  value.store(data, 0);
  return constant(graph, data);
}

Tensor iota(Graph& graph, Shape shape, sym::Expr value) {
  return make(
      graph, {.op = Op::Iota, .type = {DType::I64, std::move(shape)}, .index = {std::move(value)}});
}

Tensor sizes(Graph& graph, DType dtype, const Extents& shape, sym::Exprs elements) {
  return make(graph,
              {.op = Op::Sizes, .type = {dtype, to_shape(shape)}, .index = std::move(elements)});
}

Tensor map(ScalarOp op, const Tensors& inputs) {
  Type type = inputs.back().type();
  if (is_comparison(op)) type.dtype = DType::Bool;
  return make(inputs[0].graph(),
              {.op = Op::Map, .type = std::move(type), .inputs = ids_of(inputs), .scalar = op});
}

Tensor cast(Tensor x, DType dtype) { return convert(ScalarOp::Cast, x, dtype); }
Tensor bitcast(Tensor x, DType dtype) { return convert(ScalarOp::Bitcast, x, dtype); }

Tensor guess_finite(Tensor x) {
  return x.graph().add({.op = Op::Map,
                        .type = x.type(),
                        .inputs = {x.id()},
                        .scalar = ScalarOp::Cast,
                        .guesses_finite = true});
}

Tensor view(Tensor x, Shape shape, Index index) {
  return make(x.graph(), {.op = Op::View,
                          .type = {x.dtype(), std::move(shape)},
                          .inputs = {x.id()},
                          .index = std::move(index)});
}

Tensor permute(Tensor x, const std::vector<int>& order) {
  Shape shape = pick(x.shape(), order);
  return view(x, shape, pick(axes_of(shape), inverse(order)));
}

Tensor reshape(Tensor x, const Shape& shape) {
  // Axes that the shapes share at either end stay out of the flat position, which keeps it simple.
  auto front = std::ranges::mismatch(x.shape(), shape).in2 - shape.begin();
  int64_t from = x.rank();
  int64_t to = std::ssize(shape);
  while (std::min(from, to) > front && x.shape()[from - 1] == shape[to - 1]) --from, --to;
  Index axes = axes_of(shape);
  sym::Expr position = flatten(part(axes, front, to), part(shape, front, to));
  Index middle = unflatten(position, part(x.shape(), front, from));
  return view(x, shape, join(part(axes, 0, front), middle, part(axes, to)));
}

Tensor fill(Tensor x, Shape shape) { return view(x, std::move(shape), Index(x.rank())); }

Tensor assemble(Shape shape, const Tensors& pieces, const std::vector<Index>& corners) {
  Node node{.op = Op::Assemble, .type = {pieces[0].dtype(), std::move(shape)}};
  node.inputs = ids_of(pieces);
  for (const Index& corner : corners) node.index = join(std::move(node.index), corner);
  return make(pieces[0].graph(), std::move(node));
}

Tensor copy(Tensor x) {
  return make(x.graph(), {.op = Op::Copy, .type = x.type(), .inputs = {x.id()}});
}

Tensor reduce(ScalarOp combiner, Tensor x, int last_axes) {
  return make(x.graph(), {.op = Op::Reduce,
                          .type = without_last(x, last_axes),
                          .inputs = {x.id()},
                          .scalar = combiner,
                          .number = last_axes});
}

Tensor contract(Tensor a, Tensor b, int last_axes) {
  return make(a.graph(), {.op = Op::Contract,
                          .type = without_last(a, last_axes),
                          .inputs = {a.id(), b.id()},
                          .number = last_axes});
}

Tensor scan(ScalarOp combiner, Tensor x, int axis) {
  return make(
      x.graph(),
      {.op = Op::Scan, .type = x.type(), .inputs = {x.id()}, .scalar = combiner, .number = axis});
}

Tensor gather(Tensor x, const Tensors& positions) {
  return make(x.graph(), {.op = Op::Gather,
                          .type = {x.dtype(), positions.at(0).shape()},
                          .inputs = ids_of(join(Tensors{x}, positions))});
}

Tensor scatter(Tensor x, Tensor updates, const Tensors& positions,
               std::optional<ScalarOp> combiner) {
  return make(x.graph(), {.op = Op::Scatter,
                          .type = x.type(),
                          .inputs = ids_of(join(Tensors{x, updates}, positions)),
                          .scalar = combiner});
}

}  // namespace braze::prim
