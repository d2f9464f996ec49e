// Constant propagation at construction, which makes building a graph a partial evaluation of it.
#pragma once

#include "graph/graph.h"

namespace braze {

/// The most elements that folding reads from one operand or writes to one result.
inline constexpr int64_t kMostFolded = 4096;

/// A simpler tensor with exactly the type and value that `node` would have, or none. `node` is not
/// in `graph` yet, but its inputs are, and they are folded already.
Tensor fold(Graph& graph, const Node& node);

/// The one value that all elements of `x` have, if that is known.
std::optional<Scalar> uniform_value(Tensor x);

/// The value of a Constant of any size, or of a small View of one or a small Iota. Ask this and not
/// `x->op`, since a constant that repeats its elements is a View.
std::optional<Array> known_value(Tensor x);

/// The elements of a small integer or bool tensor in row-major order, if all are known as
/// expressions: `known_value`, and also Sizes and views of them.
std::optional<sym::Exprs> known_elements(Tensor x);

}  // namespace braze
