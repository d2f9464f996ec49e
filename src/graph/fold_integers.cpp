// Folds over integers that are known as expressions of the symbols, or of the position too.
#include "base/ranges.h"
#include "graph/folds.h"
#include "graph/primitives.h"
#include "graph/symbolic.h"

namespace braze {
namespace {

using sym::Expr;
using sym::Exprs;

/// Whether `x` is a value of `dtype`. Many exporters compute shapes in i32, where no bound shows
/// that, so sizes that fit with room to spare are taken to fit, and the run checks it.
bool ensure_fits(Graph& graph, const Expr& x, DType dtype) {
  constexpr int64_t kRoomToSpare = 1 << 26;
  if (fits(x, dtype)) return true;
  if (dtype != DType::I32 || has_index(x) || x.is_constant()) return false;
  if (estimate(x) < -kRoomToSpare || estimate(x) > kRoomToSpare) return false;
  for (const auto& [low, high] : {std::pair<Expr, Expr>{INT32_MIN, x}, {x, INT32_MAX}}) {
    SizeCheck check{low, SizeCheck::Relation::LessEqual, high, "the size {} overflows i32", {x}};
    if (!proves_le(low, high)) prim::make(graph, {.op = Op::Check, .check = check});
  }
  return true;
}

std::optional<Expr> apply_as(Graph& graph, const Node& node, const Exprs& operands) {
  DType dtype = node.type.dtype;
  std::optional<Expr> x = apply(*node.scalar, dtype, operands);
  return x && ensure_fits(graph, *x, dtype) ? x : std::nullopt;
}

std::optional<Exprs> map_elements(Graph& graph, const Node& node,
                                  const std::vector<Exprs>& inputs) {
  Exprs elements;
  for (size_t i = 0; i < inputs[0].size(); ++i) {
    auto element = apply_as(graph, node, map(inputs, [&](const Exprs& x) { return x[i]; }));
    if (!element) return {};
    elements.push_back(*element);
  }
  return elements;
}

std::optional<Exprs> reduce_elements(Graph& graph, const Node& node, const Exprs& input) {
  size_t length = input.size() / product(node.type.shape).offset();
  Exprs totals;
  for (size_t i = 0; i < input.size(); ++i) {
    if (i % length == 0) {
      totals.push_back(input[i]);
    } else if (auto total = apply_as(graph, node, {totals.back(), input[i]})) {
      totals.back() = *total;
    } else {
      return {};
    }
  }
  return totals;
}

/// Runs a node that only moves the elements of its first inputs, on the elements' numbers.
std::optional<Exprs> move_elements(const Graph& graph, Node node,
                                   const std::vector<Exprs>& inputs) {
  size_t moved = node.op == Op::Assemble ? inputs.size() : node.op == Op::Scatter ? 2 : 1;
  Exprs pool;
  std::vector<Array> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::optional<Extents> values = to_extents(inputs[i]);
    if (i < moved) {
      values.emplace(inputs[i].size());
      std::iota(values->begin(), values->end(), std::ssize(pool));
      pool = join(std::move(pool), inputs[i]);
    }
    if (!values) return {};
    operands.push_back(Array::of(*values, *to_extents(graph[node.inputs[i]].type.shape)));
  }
  node.type.dtype = DType::I64;
  std::optional<Array> numbers = try_compute(node, operands);
  if (!numbers) return {};
  return map(numbers->values<int64_t>(), [&](int64_t number) { return pool[number]; });
}

std::optional<Exprs> elements_of(Graph& graph, const Node& node) {
  if (node.op == Op::View) return known_elements(graph, node);
  std::vector<Exprs> inputs;
  for (NodeId id : node.inputs) {
    auto elements = is_small(graph[id].type.shape, kMostSizes) ? known_elements(graph, graph[id])
                                                               : std::nullopt;
    if (!elements) return {};
    inputs.push_back(std::move(*elements));
  }
  if (node.op == Op::Map) return map_elements(graph, node, inputs);
  if (node.op == Op::Reduce) return reduce_elements(graph, node, inputs[0]);
  if (node.scalar || node.op == Op::Contract) return {};
  return move_elements(graph, node, inputs);
}

/// The one expression over the axes of `x` that gives each of its elements.
std::optional<Expr> formula(Tensor x) {
  if (!is_countable(x.dtype())) return {};
  if (x->op == Op::Iota) return x->index[0];
  if (auto value = uniform_value(x)) {
    return fits(value->to_integer(), x.dtype()) ? std::optional<Expr>(value->to_integer())
                                                : std::nullopt;
  }
  Tensor source = x->op == Op::View ? x.input(0) : x;
  if (source->op != Op::Sizes) return {};
  if (source->index == Exprs(source->index.size(), source->index[0])) return source->index[0];
  if (x == source) return {};
  int64_t offset = flatten(x->index, source.shape()).constant().value_or(-1);
  if (offset < 0 || offset >= std::ssize(source->index)) return {};
  return source->index[offset];
}

Tensor gather_as_view(Tensor x, const Shape& shape, Index index) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    Expr& position = index[axis];
    if (!never_wraps(position)) return {};
    if (proves_lt(position, 0)) position += x.dim(axis);
    if (!proves_le(0, position) || !proves_lt(position, x.dim(axis))) return {};
  }
  return prim::view(x, shape, std::move(index));
}

}  // namespace

Tensor fold_elements(Graph& graph, const Node& node) {
  const auto& [dtype, shape] = node.type;
  if (node.op == Op::Sizes && to_extents(node.index)) return literal(graph, *try_compute(node, {}));
  if (!is_countable(dtype) || !is_foldable(graph, node, kMostSizes)) return {};
  std::optional<Exprs> elements = elements_of(graph, node);
  return elements ? prim::sizes(graph, dtype, *to_extents(shape), *elements) : Tensor();
}

Tensor fold_formulas(Graph& graph, const Node& node) {
  const auto& [dtype, shape] = node.type;
  if (node.op != Op::Gather && (node.op != Op::Map || !is_countable(dtype))) return {};
  Exprs operands;
  for (NodeId id : part(node.inputs, node.op == Op::Gather ? 1 : 0)) {
    std::optional<Expr> operand = formula({&graph, id});
    if (!operand) return {};
    operands.push_back(*operand);
  }
  if (node.op == Op::Gather) return gather_as_view({&graph, node.inputs[0]}, shape, operands);
  std::optional<Expr> value = apply_as(graph, node, operands);
  if (!value) return {};
  if (!has_index(*value)) return prim::fill(prim::sizes(graph, dtype, {}, {*value}), shape);
  return dtype == DType::I64 ? prim::iota(graph, shape, *value) : Tensor();
}

}  // namespace braze
