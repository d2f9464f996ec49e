// The way to add each primitive to a graph. These functions work out the result's type, verify the
// node, and fold it if they can, so they may return a simpler node than the one asked for.
//
// They neither broadcast nor convert. Arithmetic is on f32, f64, integers and bool: f16 and bf16
// are only moved, selected and cast, and coded dtypes only moved, selected and bitcast.
#pragma once

#include "graph/graph.h"

namespace braze::prim {

/// Verifies `node`, folds it if it can, and adds it. The other functions here all end in this one.
Tensor make(Graph& graph, Node node);

/// `data` may be unaligned, and may lie in a mapped file: compiled code keeps its own copy.
Tensor constant(Graph& graph, Array data);
Tensor scalar(Graph& graph, Scalar value);

/// `value` is written over `axes_of(shape)`.
Tensor iota(Graph& graph, Shape shape, sym::Expr value);
Tensor sizes(Graph& graph, DType dtype, const Extents& shape, sym::Exprs elements);

Tensor map(ScalarOp op, const Tensors& inputs);
Tensor cast(Tensor x, DType dtype);
Tensor bitcast(Tensor x, DType dtype);

/// `x`, which is f32. Compiled code throws `NotFinite` if it meets an element that is not finite.
Tensor guess_finite(Tensor x);

/// `index` is written over `axes_of(shape)`, and must stay inside `x`. Views of views compose.
Tensor view(Tensor x, Shape shape, Index index);

/// Axis `i` of the result is axis `order[i]` of `x`.
Tensor permute(Tensor x, const std::vector<int>& order);

/// `shape` must hold as many elements as `x`.
Tensor reshape(Tensor x, const Shape& shape);

/// The scalar `x` at every position of `shape`.
Tensor fill(Tensor x, Shape shape);

/// Each element of the result must lie in exactly one of `pieces`, which start at `corners`.
Tensor assemble(Shape shape, const Tensors& pieces, const std::vector<Index>& corners);
Tensor copy(Tensor x);

/// `combiner` is Add, Mul, Min, Max, And, Or or Xor. An empty fold gives `Scalar::identity`.
Tensor reduce(ScalarOp combiner, Tensor x, int last_axes);
Tensor contract(Tensor a, Tensor b, int last_axes);
Tensor scan(ScalarOp combiner, Tensor x, int axis);

/// `positions` are i64 tensors of one shape, one for each axis of `x`. A negative position counts
/// from the end, and one out of range is an error at run time. An `iota` that counts along one axis
/// costs a kernel no check, so use one for each axis that is only passed through.
Tensor gather(Tensor x, const Tensors& positions);

/// `positions` are as for `gather`, and have the shape of `updates`. With no combiner the last
/// update of an element wins.
Tensor scatter(Tensor x, Tensor updates, const Tensors& positions,
               std::optional<ScalarOp> combiner);

/// The value of the i64 scalar `x` as an expression: a new symbol, unless it is known already.
/// A value outside `range` is an error at run time.
sym::Expr bind(Tensor x, sym::Interval range);

/// Throws now if `condition` is known to fail, and does nothing if it is known to hold.
void check(Graph& graph, SizeCheck condition);

/// Adds the Call, If or While `node`, and a Result for each of its results.
Tensors results_of(Graph& graph, Node node);

/// Each size in `results` that is one of the new symbols `binds` takes its value from the call.
Tensors call(std::string name, const Tensors& inputs, std::vector<Type> results,
             sym::Exprs binds = {});

/// Both branches are siblings of the graph that take `arguments`, and give results of the same
/// dtypes and ranks. A size that they do not agree on becomes a new symbol.
Tensors if_else(Tensor condition, const Tensors& arguments,
                std::shared_ptr<const Graph> then_branch, std::shared_ptr<const Graph> else_branch);

/// Runs `body` while the bool scalar `condition` is true.
///
/// `body` maps (carried..., captured...) to (condition, carried..., collected...). A carried size
/// that changes from trip to trip is a symbol that the body's input binds. The results are the last
/// carried values, then each collected value stacked along a new first axis.
Tensors while_loop(Tensor condition, const Tensors& carried, const Tensors& captured,
                   std::shared_ptr<const Graph> body);

}  // namespace braze::prim
