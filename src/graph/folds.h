// The parts of `fold`. Each gives a tensor with the type and value of `node`, or none.
#pragma once

#include "graph/fold.h"

namespace braze {

/// The most elements of a Sizes that folding makes.
inline constexpr int64_t kMostSizes = 64;

/// A node whose operands are all small and constant.
Tensor fold_constants(Graph& graph, const Node& node);

/// A Map of broadcasts of small known tensors, as a broadcast of a small Map.
Tensor fold_broadcasts(Graph& graph, const Node& node);

/// A small node whose operands' elements are all known as expressions.
Tensor fold_elements(Graph& graph, const Node& node);

/// A Map or Gather whose operands are each one expression of the position.
Tensor fold_formulas(Graph& graph, const Node& node);

/// `value` at every position of `shape`.
Tensor uniform(Graph& graph, Scalar value, const Shape& shape);

/// A Constant, or `uniform` if all elements of `value` are the same.
Tensor literal(Graph& graph, const Array& value);

/// Whether `node` has inputs, and a value of at most `limit` elements that should replace it.
bool is_foldable(const Graph& graph, const Node& node, int64_t limit);

/// The value of `node`, unless it has a position that is out of range.
std::optional<Array> try_compute(const Node& node, std::span<const Array> operands);

/// As in `fold.h`, for a node that need not be in `graph`.
std::optional<Array> known_value(const Graph& graph, const Node& node);
std::optional<sym::Exprs> known_elements(const Graph& graph, const Node& node);

/// Whether `shape` is constant, and holds at most `limit` elements.
bool is_small(const Shape& shape, int64_t limit = kMostFolded);

bool has_symbol(const sym::Expr& x);

/// Whether an expression can stand for an element of `dtype`.
inline bool is_countable(DType dtype) { return is_integer(dtype) || dtype == DType::Bool; }

}  // namespace braze
