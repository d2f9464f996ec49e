#include "ops/creation.h"

#include "graph/primitives.h"

namespace braze::ops {

Tensor scalar(Graph& graph, DType dtype, double value) {
  return prim::scalar(graph, Scalar::real(dtype, value));
}

Tensor from_size(Graph& graph, const sym::Expr& value, DType dtype) {
  if (value.is_constant()) return prim::scalar(graph, Scalar::integer(dtype, value.offset()));
  return prim::cast(prim::sizes(graph, DType::I64, {}, {value}), dtype);
}

Tensor serial_number(Graph& graph) { return from_size(graph, graph.new_symbol().atom()->id); }

Tensor from_sizes(Graph& graph, const sym::Exprs& values) {
  return prim::sizes(graph, DType::I64, {std::ssize(values)}, values);
}

Tensor full(Graph& graph, const Type& type, double value) {
  return prim::fill(scalar(graph, type.dtype, value), type.shape);
}

Tensor zeros(Graph& graph, const Type& type) {
  return prim::fill(prim::scalar(graph, {type.dtype, 0}), type.shape);
}

Tensor arange(Graph& graph, const Dim& count) { return positions(graph, {count}, 0); }

Tensor positions(Graph& graph, const Shape& shape, int axis) {
  return prim::iota(graph, shape,
                    axes_of(shape)[normalize_axis(axis, static_cast<int>(shape.size()))]);
}

Tensor diagonals(Graph& graph, const Shape& matrix) {
  Index i = axes_of(matrix);
  return prim::iota(graph, matrix, i[1] - i[0]);
}

}  // namespace braze::ops
