// What is known of a tensor's elements before the run.
#include "base/ranges.h"
#include "graph/compute.h"
#include "graph/fold.h"
#include "graph/folds.h"

namespace braze {
namespace {

/// Where the elements of the small View `node` lie in its input of `shape`, if that is known.
std::optional<std::vector<int64_t>> offsets_of(const Node& node, const Shape& shape) {
  sym::Expr offset = flatten(node.index, shape);
  if (has_symbol(offset)) return {};
  Array offsets =
      compute({.op = Op::Iota, .type = {DType::I64, node.type.shape}, .index = {offset}}, {}, {});
  std::span values = offsets.values<int64_t>();
  // A view behind a check that fails may leave its input.
  int64_t size = product(shape).offset();
  if (std::ranges::any_of(values, [&](int64_t i) { return i < 0 || i >= size; })) return {};
  return std::vector(values.begin(), values.end());
}

}  // namespace

bool has_symbol(const sym::Expr& x) {
  bool found = false;
  for_each_atom(
      x, [&](const sym::AtomPtr& atom) { found = found || atom->kind == sym::Atom::Kind::Symbol; });
  return found;
}

bool is_small(const Shape& shape, int64_t limit) {
  int64_t size = 1;
  for (const Dim& dim : shape) {
    if (!dim.is_constant() || dim.offset() < 0 || dim.offset() > limit) return false;
    if ((size *= dim.offset()) > limit) return false;
  }
  return true;
}

std::optional<Scalar> uniform_value(Tensor x) {
  if (x->op == Op::Iota && x->index[0].is_constant()) {
    return Scalar::integer(DType::I64, x->index[0].offset());
  }
  if (x->op == Op::View) x = x.input(0);
  if (x->op != Op::Constant || x->data.size() == 0 || x->data.size() > kMostFolded) return {};
  Scalar first = Scalar::at(x->data, 0);
  for (int64_t i = 1; i < x->data.size(); ++i) {
    if (Scalar::at(x->data, i) != first) return {};
  }
  return first;
}

std::optional<Array> known_value(const Graph& graph, const Node& node) {
  if (node.op == Op::Constant) return node.data;
  if (!is_small(node.type.shape)) return {};
  if (node.op == Op::Iota && !has_symbol(node.index[0])) return compute(node, {}, {});
  if (node.op != Op::View) return {};
  const Node& source = graph[node.inputs[0]];
  if (source.op != Op::Constant || !offsets_of(node, source.type.shape)) return {};
  return compute(node, std::vector<Array>{source.data}, {});
}

std::optional<sym::Exprs> known_elements(const Graph& graph, const Node& node) {
  if (!is_countable(node.type.dtype) || !is_small(node.type.shape)) return {};
  if (node.op == Op::Sizes) return node.index;
  std::vector<int> all = interval(0, static_cast<int>(product(node.type.shape).offset()));
  if (auto value = known_value(graph, node)) {
    sym::Exprs elements =
        map(all, [&](int i) -> sym::Expr { return Scalar::at(*value, i).to_integer(); });
    auto is_past_i64 = [](const sym::Expr& x) { return x.offset() < 0; };
    if (value->dtype() == DType::U64 && std::ranges::any_of(elements, is_past_i64)) return {};
    return elements;
  }
  if (node.op == Op::Iota) {
    return map(all,
               [&](int i) { return substitute(node.index[0], unflatten(i, node.type.shape)); });
  }
  if (node.op != Op::View || graph[node.inputs[0]].op != Op::Sizes) return {};
  const Node& source = graph[node.inputs[0]];
  auto offsets = offsets_of(node, source.type.shape);
  if (!offsets) return {};
  return map(*offsets, [&](int64_t i) { return source.index[i]; });
}

std::optional<Array> known_value(Tensor x) { return known_value(x.graph(), x.node()); }
std::optional<sym::Exprs> known_elements(Tensor x) { return known_elements(x.graph(), x.node()); }

}  // namespace braze
